//go:build unix

package exec_test

import (
	"context"
	"fmt"
	"log"

	"github.com/nrm/nrm/envs/exec"
)

func Example() {
	// This program greets, and can do no more.
	command := `echo '{"protocol": "nrm-env", "version": 2, "floats": 3, "controls": 1, "horizon": 200}'`
	env, err := exec.Program{Command: command}.Connect(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(env.Spec().DescribeObservations())
	fmt.Println(env.Spec().DescribeActions())
	// Output:
	// a float vector of length 3
	// 1 continuous
}
