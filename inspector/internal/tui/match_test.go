package tui

import (
	"fmt"
	"strings"
)

// doorMatch returns ten seconds of a small game with two clients. The door
// opens at tick 90 while dormant, so neither client learns of it. At tick 150
// 민준 calls an RPC on an actor that is not theirs, and at tick 200 they write
// their own health.
func doorMatch() string {
	var lines strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&lines, "{"+format+"}\n", args...) }
	type write struct {
		actor       int
		prop, value string
	}
	const ticks, delay = 300, 2
	clients, classes := []string{"ana", "민준"}, []string{1: "Pawn", 2: "Pawn", 3: "Door"}
	writes := make([][]write, ticks+1)
	writes[0] = []write{{1, "Stat/Hp", "100"}, {1, "State", `"Idle"`}, {2, "Stat/Hp", "100"}, {3, "Open", "false"}, {3, "Location", `{"x":900,"y":200}`},
		{1, "Gear", `{"weapon":{"kind":"sword","wear":0},"slots":[1,2]}`}, {1, "Target", `{"$actor":3}`}}
	writes[60] = []write{{1, "Stat/Hp", "80"}, {1, "State", `"Reloading"`}}
	writes[120] = []write{{1, "State", `"Idle"`}, {1, "Gear", `{"weapon":{"kind":"sword","wear":7},"slots":[1,2]}`}}
	writes[180] = []write{{1, "Stat/Hp", "40"}}
	for tick := 0; tick <= ticks; tick += 3 {
		writes[tick] = append(writes[tick], write{1, "Location", fmt.Sprintf(`{"x":%d,"y":%d}`, tick*4, tick*tick/200)},
			write{2, "Location", fmt.Sprintf(`{"x":%d,"y":450}`, 1000-tick*3)})
	}
	writes[0] = append(writes[0], write{1, "Yaw", "45"})

	line(`"ev":"match","name":"door","tick_rate":30`)
	line(`"ev":"class","class":"Pawn","update_hz":10,"props":{"Location":{"use":"position"},"Yaw":{"use":"yaw"}}`)
	line(`"ev":"class","class":"Door","update_hz":10,"props":{"Location":{"use":"position"}}`)
	for tick := range ticks + 1 {
		line(`"ev":"tick","tick":%d`, tick)
		switch tick {
		case 0:
			for i, client := range clients {
				line(`"ev":"join","client":%q`, client)
				line(`"ev":"spawn","actor":%d,"class":"Pawn","name":%q`, i+1, client+"'s pawn")
				line(`"ev":"owner","actor":%d,"client":%q`, i+1, client)
			}
			line(`"ev":"spawn","actor":3,"class":"Door"`)
			line(`"ev":"mark","text":"wall","shape":{"kind":"box","from":{"x":200,"y":150},"to":{"x":400,"y":350},"ttl":3600}`)
		case 10:
			line(`"ev":"hold","actor":3,"reason":"dormant"`)
		case 59:
			line(`"ev":"exec","actor":1,"rpc":"ServerReload","id":1,"from":"ana"`)
		case 90:
			line(`"ev":"set","actor":3,"prop":"Open","value":true`)
		case 140:
			line(`"ev":"mark","actor":1,"text":"swing","shape":{"kind":"sphere","from":{"x":650,"y":100},"radius":60,"ttl":1}`)
		}
		for _, w := range writes[tick] {
			line(`"ev":"set","actor":%d,"prop":%q,"value":%s`, w.actor, w.prop, w.value)
		}
		for _, client := range clients {
			if tick%30 == 0 {
				line(`"ev":"link","client":%q,"rtt":%.2f,"budget":9000`, client, 0.1+float64(tick%90)/1000)
			}
			if len(writes[tick]) > 0 {
				line(`"ev":"packet","to":%q,"seq":%d,"bits":%d`, client, tick, 64+96*len(writes[tick]))
			}
			for _, w := range writes[tick] {
				line(`"ev":"send","to":%q,"actor":%d,"prop":%q,"bits":96`, client, w.actor, w.prop)
			}
			sent := tick - delay
			if sent < 0 || len(writes[sent]) == 0 {
				continue
			}
			if client == "ana" && sent == 33 {
				line(`"ev":"lost","to":"ana","seq":33`)
				continue
			}
			line(`"ev":"ack","to":%q,"seq":%d`, client, sent)
			line(`"ev":"recv","peer":%q,"tick":%d,"from":"server","seq":%d`, client, tick, sent)
			for actor := 1; sent == 0 && actor < len(classes); actor++ {
				line(`"ev":"spawn","peer":%q,"actor":%d,"class":%q`, client, actor, classes[actor])
			}
			for _, w := range writes[sent] {
				line(`"ev":"apply","peer":%q,"actor":%d,"prop":%q,"value":%s,"seq":%d`, client, w.actor, w.prop, w.value, sent)
			}
		}
		switch tick {
		case 57:
			line(`"ev":"call","peer":"ana","tick":57,"actor":1,"rpc":"ServerReload","id":1,"kind":"server","reliable":true,"args":[2]`)
		case 150:
			line(`"ev":"call","peer":"민준","tick":150,"actor":3,"rpc":"ServerOpen","id":1,"kind":"server","reliable":true`)
			line(`"ev":"drop","peer":"민준","actor":3,"rpc":"ServerOpen","id":1,"reason":"no-owner"`)
		case 200:
			line(`"ev":"set","peer":"민준","tick":200,"actor":2,"prop":"Stat/Hp","value":999`)
		}
	}
	return lines.String()
}
