// Package player is the viewer without its window: it takes keys, clicks and
// the passing of time, and says what picture to show.
package player

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"time"

	"github.com/looplab/fsm"

	"github.com/nrm/nrm/envs"
	"github.com/nrm/nrm/replays"
	"github.com/nrm/nrm/replays/picture"
)

// The modes.
const (
	Playing   = "playing"
	Paused    = "paused"
	Scrubbing = "scrubbing" // the mouse holds the timeline
	Seeking   = "seeking"   // looking through episodes for a failure or a mismatch
	Helping   = "helping"   // the keys are shown, or each symbol's examples
)

// The events that change the mode.
const (
	play    = "play"
	pause   = "pause"
	grab    = "grab"
	release = "release"
	seek    = "seek"
	help    = "help"
	dismiss = "dismiss"
)

func newModes() *fsm.FSM {
	return fsm.NewFSM(Paused, fsm.Events{
		{Name: play, Src: []string{Paused}, Dst: Playing},
		{Name: pause, Src: []string{Playing, Seeking}, Dst: Paused},
		{Name: grab, Src: []string{Playing, Paused, Seeking}, Dst: Scrubbing},
		{Name: release, Src: []string{Scrubbing}, Dst: Paused},
		{Name: seek, Src: []string{Playing, Paused}, Dst: Seeking},
		{Name: help, Src: []string{Playing, Paused, Seeking}, Dst: Helping},
		{Name: dismiss, Src: []string{Helping}, Dst: Paused},
	}, nil)
}

// Player shows the episodes of a feed. It is for one goroutine.
type Player struct {
	// Folder is where screenshots go. Empty means the working folder.
	Folder string

	setting  *replays.Setting
	feed     replays.Feed
	count    int // of episodes, or 0 if they never end
	bindings []binding
	modes    *fsm.FSM
	walk     *replays.Walk // nil unless a person plays

	episode      *replays.Episode
	number, step int
	speed        float64
	held         time.Duration // for how long this step has been shown, at speed 1
	search       search
	sheet        *picture.Sheet // what Helping shows, if not the keys
	status       string
	statusLeft   time.Duration
	closed       bool

	painter *picture.Painter
	frame   *image.RGBA
	stale   bool
}

// Watch returns a player, paused at the start of a feed of count episodes, or of an endless one if count is 0.
func Watch(setting *replays.Setting, feed replays.Feed, count int) (*Player, error) {
	p := &Player{setting: setting, feed: feed, count: count, bindings: watchKeys(), modes: newModes(), speed: 1}
	var err error
	p.episode, err = feed(0)
	return p, err
}

// Replay returns a player, paused at the start of a replay.
func Replay(r *replays.Replay) *Player {
	p, _ := Watch(&r.Setting, r.Episode, len(r.Episodes))
	return p
}

// Walk returns a player in which a person makes the moves. Episodes take their
// seeds in order from the one given, and the setting's tasks in turn.
func Walk(setting *replays.Setting, game *envs.Game, seed uint64) *Player {
	p := &Player{setting: setting, bindings: walkKeys(), modes: newModes(), speed: 1}
	p.feed = func(number int) (*replays.Episode, error) {
		p.walk = replays.NewWalk(game, number%len(setting.Tasks), seed+uint64(number))
		return p.walk.Episode(), nil
	}
	p.open(0)
	p.say("Walk with the arrow keys")
	return p
}

// Mode returns Playing, Paused, Scrubbing, Seeking or Helping.
func (p *Player) Mode() string { return p.modes.Current() }

// Closed reports whether the user has asked to leave.
func (p *Player) Closed() bool { return p.closed }

// Title names what is shown.
func (p *Player) Title() string {
	task := &p.setting.Tasks[0]
	return cmp.Or(task.Name, task.Formula) + " in " + p.setting.World
}

// View returns what is to be drawn now.
func (p *Player) View() picture.View {
	controls := &picture.Controls{Playing: p.modes.Is(Playing), Status: p.status, Hint: fmt.Sprintf("%g× · H for help", p.speed)}
	if p.modes.Is(Helping) && p.sheet != nil {
		controls.Sheet = p.sheet
	} else if p.modes.Is(Helping) {
		for _, b := range p.bindings {
			controls.Help = append(controls.Help, [2]string{b.label, b.about})
		}
	}
	return picture.View{Episode: p.episode, Step: p.step, Number: p.number + 1, Count: p.count, Controls: controls}
}

// Frame returns the picture at a size, and whether it had to be drawn anew.
func (p *Player) Frame(size image.Point) (frame *image.RGBA, fresh bool) {
	if p.frame == nil || p.frame.Rect.Size() != size {
		p.painter, p.stale = picture.New(p.setting, size), true
	}
	if fresh = p.stale; fresh {
		p.frame, p.stale = p.painter.Draw(p.View()), false
	}
	return p.frame, fresh
}

// Tick lets time pass.
func (p *Player) Tick(elapsed time.Duration) {
	if p.statusLeft -= elapsed; p.status != "" && p.statusLeft <= 0 {
		p.status, p.stale = "", true
	}
	if p.modes.Is(Seeking) {
		p.seekOn()
	}
	// Time lost to a slow episode or a hidden window is not made up.
	const longestTick = 100 * time.Millisecond
	for left := time.Duration(float64(min(elapsed, longestTick)) * p.speed); p.modes.Is(Playing); {
		due := picture.Hold(p.setting, p.episode, p.step) - p.held
		if left < due {
			p.held += left
			return
		}
		left -= due
		p.advance()
	}
}

// advance moves on by one step, or to the next episode, or stops if there is none.
func (p *Player) advance() {
	switch {
	case p.step < p.episode.Last():
		p.goTo(p.step + 1)
	case p.walk != nil || p.number == p.count-1:
		p.fire(pause)
	default:
		p.open(p.number + 1)
	}
}

// Toggle pauses, or plays: from the start, if all has been played.
func (p *Player) Toggle() {
	if p.fire(pause) || !p.fire(play) || p.step < p.episode.Last() {
		return
	}
	if p.walk != nil {
		p.goTo(0)
	} else {
		p.open(p.number + 1)
	}
}

// fire sends the modes an event, and reports whether the present mode takes it.
func (p *Player) fire(event string) bool {
	taken := p.modes.Event(context.Background(), event) == nil
	p.stale = p.stale || taken
	return taken
}

func (p *Player) goTo(step int) {
	step = min(max(step, 0), p.episode.Last())
	p.step, p.held, p.stale = step, 0, p.stale || step != p.step
}

// open goes to the start of an episode.
func (p *Player) open(number int) {
	if number, episode := p.fetch(number); episode != nil {
		p.show(number, episode, 0)
	}
}

func (p *Player) show(number int, episode *replays.Episode, step int) {
	p.number, p.episode, p.stale = number, episode, true
	p.goTo(step)
}

// fetch gets an episode, going round if their count is known. If the feed fails, it pauses, says why and returns nil.
func (p *Player) fetch(number int) (int, *replays.Episode) {
	if p.count > 0 {
		number = (number + p.count) % p.count
	}
	number = max(number, 0)
	episode, err := p.feed(number)
	if err != nil {
		p.fire(pause)
		p.say(err.Error())
		p.statusLeft *= 5
		return 0, nil
	}
	return number, episode
}

// say shows a passing message.
func (p *Player) say(message string) {
	p.status, p.statusLeft, p.stale = message, 2500*time.Millisecond, true
}
