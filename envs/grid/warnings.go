package grid

import (
	"fmt"
	"slices"
)

// Warnings names what is legal in the world but likely a slip, and would hinder learning from pixels.
func (w *World) Warnings() (warnings []string) {
	floor, agent := w.floor(), w.def.Sprites[w.wall()+1][0]
	firstWith := map[string]int{} // the first symbol that has each look, with the agent on it
	for k, symbol := range w.symbols {
		if kind(k) != w.empty() && !slices.Contains(w.fixed, kind(k)) && !slices.Contains(w.placed, kind(k)) {
			warnings = append(warnings, symbol+" is never on the map: draw it in the grid, or give it a count under [place]")
			continue
		}
		twin := k
		var looks []string
		for _, class := range w.def.Classes[symbol] {
			looks = append(looks, dataPrefix+class)
		}
		if looks == nil {
			for _, look := range w.def.Sprites[k] {
				looks = append(looks, string(agent.over(look.over(floor))))
			}
		}
		for _, seen := range looks {
			if first, taken := firstWith[seen]; taken {
				twin = min(twin, first)
			} else {
				firstWith[seen] = k
			}
		}
		if twin != k {
			warnings = append(warnings, fmt.Sprintf("%s and %s can look the same with the agent on them: change one under [looks]", w.symbols[twin], symbol))
		}
	}
	return warnings
}
