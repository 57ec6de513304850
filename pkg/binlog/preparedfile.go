package binlog

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
)

// A prepared transaction's file holds preparedMagic, its xid after a two-byte length, its records,
// and the CRC-32 of all that. The magic's number changes with the layout.
const preparedMagic = "binsync xa 1\n"

func writePreparedFile(path string, id xid, b *body) (err error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer func() {
		if err = errors.Join(err, file.Close()); err != nil {
			_ = os.Remove(path)
		}
	}()
	crc := crc32.NewIEEE()
	w := bufio.NewWriterSize(io.MultiWriter(file, crc), fileBuffer) // keeps its first error for Flush
	_, _ = w.Write(append(binary.LittleEndian.AppendUint16([]byte(preparedMagic), uint16(len(id))), id...))
	err = b.each(func(r record) error {
		_, _ = w.Write(appendRecordHeader(w.AvailableBuffer(), r.kind, r.time, int64(len(r.body))))
		_, err := w.Write(r.body)
		return err
	})
	if err != nil {
		return err
	}
	if err := w.Flush(); err != nil {
		return err
	}
	if err := binary.Write(file, binary.LittleEndian, crc.Sum32()); err != nil {
		return err
	}
	return errors.Join(file.Sync(), syncDir(filepath.Dir(path)))
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// readPreparedFile checks the whole file before it returns a body, which the caller closes.
func readPreparedFile(path string) (xid, body, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", body{}, err
	}
	id, records, err := checkPreparedFile(file)
	if err != nil {
		_ = file.Close()
		return "", body{}, fmt.Errorf("spool file %s: %w", path, err)
	}
	return id, body{file: file, inFile: records}, nil
}

func checkPreparedFile(file io.Reader) (xid, span, error) {
	crc := crc32.NewIEEE()
	r := bufio.NewReaderSize(io.TeeReader(file, crc), fileBuffer)
	start, _ := r.Peek(fileBuffer) // a read error comes back below
	c := cursor{rest: start}
	magic, id := string(c.take(uint64(len(preparedMagic)))), xid(c.take(c.uint(2)))
	size, err := io.Copy(io.Discard, r)
	records := span{int64(len(start) - len(c.rest)), size - checksumSize}
	switch {
	case err != nil:
		return "", span{}, err
	case c.err != nil || crc.Sum32() != crcResidue || records.end < records.start:
		return "", span{}, errors.New("it is damaged")
	case magic != preparedMagic:
		return "", span{}, errors.New("another version of binsync wrote it")
	}
	return id, records, nil
}
