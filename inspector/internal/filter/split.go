package filter

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"

	"github.com/repscope/repscope/inspector/internal/table"
)

// Split divides the terms of source's outermost "and" into those that name
// only these columns, and the rest. A report applies the first part to events
// before it adds them up; a view uses it to skip terms meant for other views.
// A source that does not parse is all rest.
func Split[R any](source string, columns []table.Column[R]) (within, rest string) {
	tree, err := parser.Parse(source)
	if err != nil {
		return "", source
	}
	var inside, outside []string
	for _, term := range terms(tree.Node) {
		named := &names{used: map[string]bool{}}
		ast.Walk(&term, named)
		delete(named.used, "null")
		for _, c := range columns {
			delete(named.used, c.Name)
		}
		if len(named.used) == 0 {
			inside = append(inside, "("+term.String()+")")
		} else {
			outside = append(outside, "("+term.String()+")")
		}
	}
	switch {
	case len(outside) == 0:
		return source, ""
	case len(inside) == 0:
		return "", source
	}
	return strings.Join(inside, " && "), strings.Join(outside, " && ")
}

func terms(node ast.Node) []ast.Node {
	if and, ok := node.(*ast.BinaryNode); ok && (and.Operator == "&&" || and.Operator == "and") {
		return append(terms(and.Left), terms(and.Right)...)
	}
	return []ast.Node{node}
}

// Stages compiles source for a report that adds events up into rows. Terms
// about events alone select events; the others select rows.
func Stages[E, R any](source string, events []table.Column[E], rows []table.Column[R]) (*Filter[E], *Filter[R], error) {
	if strings.TrimSpace(source) == "" {
		return nil, nil, nil
	}
	// Checking the whole first places a mistake in the text that was typed.
	known := columnNames(rows)
	for _, c := range events {
		known.add(c.Name, c.Type)
	}
	if err := known.check(source); err != nil {
		return nil, nil, err
	}
	early, late := Split(source, events)
	before, err := Compile(early, events)
	if err != nil {
		return nil, nil, err
	}
	after, err := Compile(late, rows)
	if mistake := (*Error)(nil); errors.As(err, &mistake) {
		return nil, nil, mixedTerm(source, mistake)
	}
	return before, after, err
}

// mixedTerm explains a name that is known, but not in the term it stands in.
func mixedTerm(source string, mistake *Error) *Error {
	name := string([]rune(mistake.Source)[mistake.Column-1:])
	if end := strings.IndexFunc(name, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) }); end >= 0 {
		name = name[:end]
	}
	before, _, _ := strings.Cut(source, name)
	return &Error{
		Source: source, Column: utf8.RuneCountInString(before) + 1,
		Message: name + " chooses what is added up, so join it to conditions on the rows with &&",
	}
}
