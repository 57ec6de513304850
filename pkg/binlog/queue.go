package binlog

import (
	"sync"
	"unsafe"
)

// queue passes transactions from the reading goroutine to Next. The consumer takes all that wait at
// once, so at most twice limit bytes are held.
type queue struct {
	limit int
	wake  chan<- struct{}

	mu      sync.Mutex
	room    sync.Cond
	waiting []transaction
	weight  int
	err     error // follows the waiting transactions

	taken []transaction // the consumer's alone
	next  int
}

func newQueue(limit int, wake chan<- struct{}) *queue {
	q := &queue{limit: limit, wake: wake}
	q.room.L = &q.mu
	return q
}

// push waits for room. It returns false if the queue has failed.
func (q *queue) push(t *transaction) bool {
	weight := int(unsafe.Sizeof(*t)) + cap(t.body.records)
	if t.body.file != nil { // so that the spool holds few transactions, not the backlog
		weight = q.limit
	}
	q.mu.Lock()
	for q.err == nil && q.weight > 0 && q.weight+weight > q.limit {
		q.room.Wait()
	}
	ok := q.err == nil
	if ok {
		q.waiting, q.weight = append(q.waiting, *t), q.weight+weight
	}
	q.mu.Unlock()
	q.signal()
	return ok
}

// fail ends the queue. The first error stays.
func (q *queue) fail(err error) {
	q.mu.Lock()
	if q.err == nil {
		q.err = err
	}
	q.mu.Unlock()
	q.room.Signal()
	q.signal()
}

func (q *queue) signal() {
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

// pop returns nil if nothing waits. The transaction is valid until the next call.
func (q *queue) pop() (*transaction, error) {
	if q.next == len(q.taken) {
		q.mu.Lock()
		q.taken, q.waiting, q.weight, q.next = q.waiting, q.taken[:0], 0, 0
		err := q.err
		q.mu.Unlock()
		if len(q.taken) == 0 {
			return nil, err
		}
		q.room.Signal()
	}
	q.next++
	return &q.taken[q.next-1], nil
}
