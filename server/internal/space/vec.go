// Package space is a flat world of walls and round bodies, and the sweeps that
// test a path through it. Distances are centimetres and angles are degrees.
package space

import "math"

// Vec is a point or a direction.
type Vec struct{ X, Y float64 }

// Add returns v + w.
func (v Vec) Add(w Vec) Vec { return Vec{v.X + w.X, v.Y + w.Y} }

// Sub returns v − w.
func (v Vec) Sub(w Vec) Vec { return Vec{v.X - w.X, v.Y - w.Y} }

// Scale returns v × k.
func (v Vec) Scale(k float64) Vec { return Vec{v.X * k, v.Y * k} }

// Dot returns the dot product.
func (v Vec) Dot(w Vec) float64 { return v.X*w.X + v.Y*w.Y }

// Len returns v's length.
func (v Vec) Len() float64 { return math.Sqrt(v.Dot(v)) }

// Dist returns the distance from v to w.
func (v Vec) Dist(w Vec) float64 { return v.Sub(w).Len() }

// Unit returns v's direction, or zero for zero.
func (v Vec) Unit() Vec {
	if n := v.Len(); n > 0 {
		return v.Scale(1 / n)
	}
	return Vec{}
}

// Limit returns v, shortened to length n if it is longer.
func (v Vec) Limit(n float64) Vec {
	if v.Len() > n {
		return v.Unit().Scale(n)
	}
	return v
}

// Lerp returns the point a share t of the way from v to w.
func (v Vec) Lerp(w Vec, t float64) Vec { return v.Add(w.Sub(v).Scale(t)) }

// Finite reports whether v holds neither NaN nor an infinity.
func (v Vec) Finite() bool { return !math.IsNaN(v.X*0 + v.Y*0) }

// Yaw returns v's angle from the x axis towards the y axis, from −180 to 180.
func (v Vec) Yaw() float64 { return math.Atan2(v.Y, v.X) * 180 / math.Pi }

// Heading returns the direction with the given yaw.
func Heading(yaw float64) Vec {
	sin, cos := math.Sincos(yaw * math.Pi / 180)
	return Vec{cos, sin}
}
