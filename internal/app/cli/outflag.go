package cli

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nrm/nrm/internal/safefile"
)

// outFlag is --out FILE, with the --force that lets it replace a file.
type outFlag struct {
	path  string
	force bool
}

func (f *outFlag) bind(cmd *cobra.Command, usage string) {
	cmd.Flags().StringVarP(&f.path, "out", "o", "", usage)
	cmd.Flags().BoolVar(&f.force, "force", false, "replace the file if it exists")
}

// check says, before any work is done, if the file may not be written.
func (f *outFlag) check() error {
	if info, err := os.Stat(f.path); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder", f.path)
	} else if err == nil && !f.force {
		return fmt.Errorf("%s exists: add --force to replace it", f.path)
	}
	return nil
}

// checkPNG is check for a picture.
func (f *outFlag) checkPNG() error {
	if !strings.EqualFold(filepath.Ext(f.path), ".png") {
		return fmt.Errorf("--out names a PNG file, so it must end in .png, and %s does not", f.path)
	}
	return f.check()
}

// write writes the file all at once, and makes its folder if need be.
func (f *outFlag) write(data []byte) error {
	if err := f.prepare(); err != nil {
		return err
	}
	return safefile.Write(f.path, data)
}

// prepare is check, and also makes the file's folder.
func (f *outFlag) prepare() error {
	return errors.Join(f.check(), os.MkdirAll(filepath.Dir(f.path), 0o777))
}

// writePNG is write for a picture.
func (f *outFlag) writePNG(picture image.Image) error {
	var file bytes.Buffer
	if err := png.Encode(&file, picture); err != nil {
		return err
	}
	return f.write(file.Bytes())
}
