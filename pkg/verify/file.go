package verify

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"
)

// differenceFile lists differences as JSON Lines.
type differenceFile struct {
	path    string
	file    *os.File
	buffer  *bufio.Writer
	encoder *json.Encoder
}

// holds reports whether the file still has the bytes that an interrupted pass wrote.
func (f *differenceFile) holds(size int64) bool {
	info, err := os.Stat(f.path)
	return size == 0 || err == nil && info.Size() >= size
}

// open keeps the first size bytes. The rest will be found again.
func (f *differenceFile) open(size int64) (err error) {
	if f.file, err = os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE, 0o600); err != nil {
		return err
	}
	f.buffer = bufio.NewWriter(f.file)
	f.encoder = json.NewEncoder(f.buffer)
	f.encoder.SetEscapeHTML(false)
	_, err = f.file.Seek(size, io.SeekStart)
	return errors.Join(err, f.file.Truncate(size))
}

func (f *differenceFile) add(d *Difference) error { return f.encoder.Encode(d) }

// sync makes the file durable and returns its size.
func (f *differenceFile) sync() (int64, error) {
	if err := errors.Join(f.buffer.Flush(), f.file.Sync()); err != nil {
		return 0, err
	}
	return f.file.Seek(0, io.SeekCurrent)
}

// finish returns the file's path, or removes the file if it is empty.
func (f *differenceFile) finish() (string, error) {
	size, err := f.sync()
	if err != nil || size > 0 {
		return f.path, err
	}
	return "", os.Remove(f.path)
}

func (f *differenceFile) close() {
	if f.file != nil {
		_ = f.file.Close() // what counts was synced
	}
}
