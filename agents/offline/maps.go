package offline

import (
	"context"
	"errors"
)

// PredictMaps returns the maps of each frame, and their shape: (frames, 1 + atoms, rows, columns).
// The first map is the attention, and the rest are those of the atoms. A place is one byte, with 255 for a probability of 1.
func (m *Model) PredictMaps(ctx context.Context, d *Data) (places []uint8, shape []int, err error) {
	mapsOf := m.NewMapper()
	if mapsOf == nil {
		return nil, nil, errors.New("only a grounder that reads single frames with the convolutions encoder has maps")
	}
	observations := d.observations(d.all())
	spare := make([]byte, d.inputSpec().Size())
	for i := range observations.Count {
		if ctx.Err() != nil {
			return nil, nil, context.Cause(ctx)
		}
		maps := mapsOf(observations.At(i, spare))
		places = append(places, maps.Attention...)
		for _, atom := range maps.Atoms {
			places = append(places, atom.Places...)
		}
		shape = []int{observations.Count, 1 + len(maps.Atoms), maps.Rows, maps.Columns}
	}
	return places, shape, nil
}
