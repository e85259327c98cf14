package main

import "fmt"

type group struct {
	name  string
	print func()
}

func groups() (all []group) {
	for _, b := range benchmarks {
		all = append(all, group{b.world, b.print})
	}
	return append(all, group{"pictures", pictures}, group{"environments", environments})
}

func gymnasium(example string) string {
	return "exec:" + *python + " python/nrm_gym.py examples/gymnasium/" + example
}

func pictures() {
	// A fixed number of steps, since --until would choose the stop by the test images.
	digits := train("`digits`", "digits", "--data", *data, "--steps", "250000")
	printTrainings(digits,
		train("`zones`", "F(red & F blue) & G !green", "--world", "zones", "--steps", "400000"),
		train("Garden", "F(pond & F lawn) & G !nettles", "--world", gymnasium("garden.py:Garden"), "--until", "0.95", "--steps", "400000"),
		train("Harbour", "F(buoy & F dock) & G !reef", "--world", gymnasium("harbour.py:Harbour"), "--until", "0.95", "--steps", "400000"),
		train("DoorKey-8x8", "F(key & F(door & F goal))", "--world", gymnasium(`doorkey.py:DoorKey --kwargs '{"size": 8}'`), "--until", "0.95"))
	printLingering(digits)
}

func environments() {
	patrol := train("patrol", "F(door & F pickaxe) & G !gem", "--end", "repeat", "--steps", "500000")
	printTrainings(
		train("`flatworld`, one task", "F((red & magenta) & F(blue & green)) & G !yellow", "--world", "flatworld", "--until", "0.95"),
		train("Pendulum", "F(fast & F(upright & slow))", "--world", gymnasium("swing.py:Pendulum"), "--algo", "ppo", "--until", "0.95", "--steps", "300000"),
		train("MountainCar", "F(left & F summit)", "--world", gymnasium("swing.py:MountainCar"), "--algo", "ppo", "--until", "0.95", "--steps", "300000"),
		train("safety", "F door & G !lava & G(gem -> F door)", "--end", "horizon", "--until", "0.95", "--steps", "500000"), patrol)
	fmt.Printf("Laps of the patrol: %s\n\n", spread(patrol.results, 1, func(r result) float64 { return r.Laps }))
}
