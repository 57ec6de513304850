package checkpoint

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"

	"go.etcd.io/bbolt"
)

// Every record is JSON in one bucket, behind a checksum, since bbolt has none for its data pages.
var bucket = []byte("binsync")

// Get reads a record.
func Get[T any](s *Store, name string) (value T, found bool, err error) {
	err = s.db.View(func(tx *bbolt.Tx) error {
		value, found, err = get[T](s, tx, name)
		return err
	})
	return value, found, err
}

// Put durably writes a record.
func Put[T any](s *Store, name string, value T) error {
	return s.update(func(b *bbolt.Bucket) error { return put(b, name, value) })
}

// Delete removes a record if it is there.
func (s *Store) Delete(name string) error {
	return s.update(func(b *bbolt.Bucket) error { return b.Delete([]byte(name)) })
}

func (s *Store) update(change func(*bbolt.Bucket) error) error {
	err := s.db.Update(func(tx *bbolt.Tx) error {
		b, err := tx.CreateBucketIfNotExists(bucket)
		if err != nil {
			return err
		}
		return change(b)
	})
	if err != nil {
		return fmt.Errorf("writing the state file %s: %w", s.path, err)
	}
	return nil
}

func get[T any](s *Store, tx *bbolt.Tx, name string) (value T, found bool, err error) {
	b := tx.Bucket(bucket)
	if b == nil {
		return value, false, nil
	}
	sealed := b.Get([]byte(name))
	if sealed == nil {
		return value, false, nil
	}
	body, err := s.unseal([]byte(name), sealed)
	if err != nil {
		return value, false, err
	}
	if err := json.Unmarshal(body, &value); err != nil {
		return value, false, s.damaged(fmt.Errorf("record %q: %w", name, err))
	}
	return value, true, nil
}

func put[T any](b *bbolt.Bucket, name string, value T) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	key := []byte(name)
	return b.Put(key, append(binary.BigEndian.AppendUint32(nil, checksum(key, body)), body...))
}

func (s *Store) unseal(name, sealed []byte) ([]byte, error) {
	if len(sealed) < crc32.Size || binary.BigEndian.Uint32(sealed) != checksum(name, sealed[crc32.Size:]) {
		return nil, s.damaged(fmt.Errorf("record %.40q fails its checksum", name))
	}
	return sealed[crc32.Size:], nil
}

func checksum(name, body []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(name), crc32.IEEETable, body)
}

func (s *Store) checkRecords() error {
	return s.db.View(func(tx *bbolt.Tx) error {
		return tx.Bucket(bucket).ForEach(func(name, sealed []byte) error {
			_, err := s.unseal(name, sealed)
			return err
		})
	})
}

func (s *Store) empty() bool {
	var first []byte
	err := s.db.View(func(tx *bbolt.Tx) error {
		first, _ = tx.Cursor().First()
		return nil
	})
	return err == nil && first == nil
}
