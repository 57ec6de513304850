package binlog

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/mysqlconn"
)

const (
	defaultMemory = 32 << 20
	// leastMemory leaves room for the longest header of an event.
	leastMemory = 1 << 20
)

var errClosed = errors.New("the binlog stream is closed")

// Stream follows a source's log. Apart from Contact, its methods serve one goroutine at a time.
type Stream struct {
	source *Source
	server mysqlconn.Server
	dump   *dump
	queue  *queue
	stop   context.CancelFunc
	done   chan struct{}
	err    error

	progress
	prepared   *preparedStore
	delivery   delivery
	proof      proof
	current    *transaction // set during handler calls
	commitTime int64
}

// Follow starts reading the log after o.From. It halts if that history is purged or is not this
// server's. ctx bounds the start; the stream then runs until Close.
func (s *Source) Follow(ctx context.Context, o Options) (*Stream, error) {
	stream, err := s.follow(ctx, o)
	if err != nil {
		return nil, s.explainLog(cmp.Or(ctx.Err(), err), o.From)
	}
	return stream, nil
}

func (s *Source) follow(ctx context.Context, o Options) (*Stream, error) {
	server, head, err := s.head(ctx)
	if err != nil {
		return nil, err
	}
	stream := &Stream{source: s, server: server, done: make(chan struct{})}
	if stream.progress, err = newProgress(o.From, server.Identity); err != nil {
		return nil, fault.Halt("the saved binlog position is damaged: "+err.Error(), recopyAll)
	}
	if err := s.checkHistory(ctx, server, o.From); err != nil {
		return nil, err
	}
	memory, logger := max(cmp.Or(o.Memory, defaultMemory), leastMemory), cmp.Or(o.Logger, slog.Default())
	// A quarter each goes to the two halves of the queue, and an eighth each to the packet, the
	// compressed event, the open transaction and the prepared ones.
	sp := spool{dir: filepath.Join(o.SpoolDir, "source-"+url.PathEscape(s.endpoint.Name)), limit: memory / 8}
	if err := os.MkdirAll(sp.dir, 0o700); err != nil {
		return nil, spoolError(err)
	}
	if stream.prepared, err = loadPrepared(sp, o.From, logger); err != nil {
		return nil, err
	}
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, stop)()
	stream.dump, err = s.openDump(running, dumpRequest{server: server, from: o.From, spool: sp, serverID: o.ServerID, follow: true})
	if err != nil {
		stop()
		return nil, err
	}
	stream.stop, stream.queue = stop, newQueue(memory/4, o.Wake)
	stream.delivery = delivery{stream: stream, tables: newTableMaps(server.LowerCaseNames)}
	stream.proof = s.startProof(o.From, head)
	r := &reader{source: s, server: server, dump: stream.dump, queue: stream.queue, logger: logger,
		assembler: newAssembler(o.Wants, true, server.LowerCaseNames, sp), prepared: map[xid]bool{}}
	for id := range stream.prepared.open {
		r.prepared[id] = true
	}
	go func() {
		defer close(stream.done)
		r.run(running)
	}()
	return stream, nil
}

// Next delivers one whole committed transaction to h, or only moves the position, and returns true.
// It returns false if nothing has arrived, and never waits for the network. After an error the
// stream is dead.
func (s *Stream) Next(h Handler) (bool, error) {
	if s.err != nil {
		return false, s.err
	}
	t, err := s.queue.pop()
	if t == nil {
		if err != nil {
			s.err = s.source.explainLog(err, s.position())
		}
		return false, s.err
	}
	err = s.apply(t, h)
	t.body.close()
	if err != nil {
		s.err = err
		return false, err
	}
	s.advance(t)
	if t.outcome != moved {
		s.commitTime = t.micros
	}
	return true, nil
}

func (s *Stream) apply(t *transaction, h Handler) error {
	switch t.outcome {
	case xaPrepared:
		return s.prepared.add(t)
	case xaCommitted:
		if err := s.prepared.lend(t); err != nil {
			return err
		}
	default:
	}
	s.current = t
	err := s.delivery.run(&t.body, h)
	s.current = nil
	if err == nil && t.xid != "" {
		s.prepared.end(t)
	}
	return err
}

// Position returns the position after the last transaction that Next finished. It formats the GTID
// set and makes prepared XA transactions durable, so it is for checkpoints, not for each Next.
func (s *Stream) Position() Position {
	p := s.position()
	var err error
	// A position that lacks a file is still right: a restart finds those rows in the log.
	if p.Prepared, err = s.prepared.persist(); err != nil {
		s.queue.fail(err)
	}
	return p
}

// Within reports, inside a handler call, whether the current transaction is at or before p.
func (s *Stream) Within(p Position) bool { return s.current != nil && s.includes(p, s.current) }

// CommitTime returns when the last delivered transaction was committed, or the zero time.
// MySQL 5.7 and MariaDB log whole seconds.
func (s *Stream) CommitTime() time.Time {
	if s.commitTime == 0 {
		return time.Time{}
	}
	return time.UnixMicro(s.commitTime)
}

// Contact returns when the source was last heard from, heartbeats included.
func (s *Stream) Contact() time.Time { return time.Unix(0, s.dump.contact.Load()) }

// Saved says that p is checkpointed, so spool files from before it may go.
func (s *Stream) Saved(p Position) {
	if p.Server == s.server.Identity {
		s.prepared.sweep(p)
	}
}

// Close stops the stream. It may be called more than once.
func (s *Stream) Close() {
	s.err = cmp.Or(s.err, errClosed)
	s.queue.fail(errClosed)
	s.stop()
	<-s.done
	for t, _ := s.queue.pop(); t != nil; t, _ = s.queue.pop() {
		t.body.close()
	}
	s.prepared.close()
}
