package e2e

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/binsync/binsync/e2e/rig"
)

const (
	bankAccounts = 200
	bankOpening  = 1000
)

// bank is an application that moves money on whichever side /v1/mode names.
type bank struct {
	t    *testing.T
	job  *rig.Job
	side atomic.Value // "source", "targets" or "none"
	// using is shared by the transfers in progress.
	using sync.RWMutex
	stop  func()

	ids   atomic.Int64
	mu    sync.Mutex
	acked []string
}

// bankJob has a trigger, which would count twice if it fired on the reverse stream's writes.
func bankJob(t *testing.T, o rig.Options) *rig.Job {
	j := rig.New(t, o)
	j.Source.Exec(`
		CREATE TABLE accounts (id INT PRIMARY KEY, balance INT NOT NULL);
		CREATE TABLE transfers (id BIGINT PRIMARY KEY, payer INT NOT NULL, payee INT NOT NULL, amount INT NOT NULL, stamps INT NOT NULL DEFAULT 0);
		CREATE TRIGGER stamp BEFORE INSERT ON transfers FOR EACH ROW SET NEW.stamps = NEW.stamps + 1`)
	var rows []string
	for id := range bankAccounts {
		rows = append(rows, fmt.Sprintf("(%d, %d)", id, bankOpening))
	}
	j.Source.Exec("INSERT INTO accounts VALUES " + strings.Join(rows, ","))
	j.Tables = `
		- {name: accounts, shard: {column: id, function: mod}}
		- {name: transfers, shard: {column: payer, function: mod}}`
	allowCutover(j)
	allowTriggers(j)
	return j
}

func openBank(t *testing.T, j *rig.Job) *bank {
	b := &bank{t: t, job: j}
	b.side.Store("none")
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { b.follow(ctx) })
	for seed := range uint64(3) {
		running.Go(func() { b.work(ctx, seed) })
	}
	b.stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(b.stop)
	return b
}

// follow keeps the last mode while the daemon is down.
func (b *bank) follow(ctx context.Context) {
	var mode struct{ Mode, Write string }
	for ctx.Err() == nil {
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+b.job.Listen+"/v1/mode?since="+mode.Mode, nil)
		response, err := http.DefaultClient.Do(request)
		if err == nil {
			err = errors.Join(json.NewDecoder(response.Body).Decode(&mode), response.Body.Close())
		}
		if err != nil {
			time.Sleep(10 * time.Millisecond)
			continue
		}
		b.side.Store(mode.Write)
	}
}

// work makes transfers. The first worker does not wait through a switch, so only the fence stops it.
func (b *bank) work(ctx context.Context, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 1))
	conns := map[*rig.DB]*sql.Conn{}
	defer func() {
		for _, conn := range conns {
			_ = conn.Close()
		}
	}()
	for last := "none"; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
		b.using.RLock()
		if side, _ := b.side.Load().(string); side != "none" || seed > 0 {
			last = side
		}
		if last != "none" {
			payer := random.IntN(bankAccounts - 1) // the last account is the test's own
			b.transfer(conns, last, payer, (payer+1+random.IntN(bankAccounts-2))%(bankAccounts-1), 1+random.IntN(50))
		}
		b.using.RUnlock()
	}
}

func (b *bank) home(side string, account int) *rig.DB {
	if side == "source" {
		return b.job.Source
	}
	return b.job.Targets[account%len(b.job.Targets)]
}

func (b *bank) transfer(conns map[*rig.DB]*sql.Conn, side string, payer, payee, amount int) {
	ctx, id := context.Background(), b.ids.Add(1)
	open := map[*rig.DB]*sql.Tx{}
	exec := func(account int, statement string, args ...any) (err error) {
		db := b.home(side, account)
		if conns[db] == nil {
			if conns[db], err = db.Pool.Conn(ctx); err != nil {
				return err
			}
		}
		if open[db] == nil {
			if open[db], err = conns[db].BeginTx(ctx, nil); err != nil {
				return err
			}
		}
		_, err = open[db].ExecContext(ctx, statement, args...)
		return err
	}
	var err error
	change := map[int]int{payer: -amount, payee: amount}
	for _, account := range []int{min(payer, payee), max(payer, payee)} {
		if err == nil {
			err = exec(account, "UPDATE accounts SET balance = balance + ? WHERE id = ?", change[account], account)
		}
	}
	if err == nil {
		err = exec(payer, "INSERT INTO transfers (id, payer, payee, amount) VALUES (?, ?, ?, ?)", id, payer, payee, amount)
	}
	for _, tx := range open {
		if err != nil {
			_ = tx.Rollback()
		} else if err := tx.Commit(); err != nil {
			b.t.Errorf("committing transfer %d: %v", id, err)
		}
	}
	const noSuchTable, deadlock = 1146, 1213
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); err == nil {
		b.acknowledge(id)
	} else if !ok || refusal.Number != noSuchTable && refusal.Number != deadlock {
		b.t.Errorf("transfer %d on the %s: %v", id, side, err)
	}
}

func (b *bank) acknowledge(id int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.acked = append(b.acked, strconv.FormatInt(id, 10))
}

func (b *bank) count() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.acked)
}

// on waits until the bank does all its business on a side, and has done some.
func (b *bank) on(side string) {
	b.t.Helper()
	rig.Eventually(b.t, "the bank to hear of the "+side, func() bool { return b.side.Load() == side })
	b.using.Lock()
	before := b.count()
	b.using.Unlock()
	rig.Eventually(b.t, "transfers on the "+side, func() bool { return b.count() >= before+10 })
}

// leaveOpen begins a transfer from the last account to itself, and returns its commit.
func (b *bank) leaveOpen(side string) (commit func()) {
	const account = bankAccounts - 1
	id, session := b.ids.Add(1), b.home(side, account).Session()
	session.Exec("BEGIN; INSERT INTO transfers (id, payer, payee, amount) VALUES (?, ?, ?, 7)", id, account, account)
	return func() {
		session.Exec("COMMIT")
		b.acknowledge(id)
	}
}

// audit stops the bank. The databases must hold each acknowledged transfer once and no other, and
// the balances that follow from them.
func (b *bank) audit(databases ...*rig.DB) {
	b.t.Helper()
	b.stop()
	var ids []string
	moved := map[string]int{}
	for _, db := range databases {
		for _, row := range db.Rows("SELECT id, payer, payee, amount FROM transfers") {
			f := strings.Split(row, "|")
			amount, _ := strconv.Atoi(f[3])
			ids = append(ids, f[0])
			moved[f[1]] -= amount
			moved[f[2]] += amount
		}
	}
	slices.Sort(ids)
	if slices.Sort(b.acked); !slices.Equal(ids, b.acked) {
		b.t.Errorf("%d transfers were acknowledged, and %d others or fewer are stored", len(b.acked), len(ids))
	}
	accounts := 0
	for _, db := range databases {
		for _, row := range db.Rows("SELECT id, balance FROM accounts") {
			id, balance, _ := strings.Cut(row, "|")
			if accounts++; balance != strconv.Itoa(bankOpening+moved[id]) {
				b.t.Errorf("account %s has %s, and its transfers make %d", id, balance, bankOpening+moved[id])
			}
		}
	}
	if accounts != bankAccounts {
		b.t.Errorf("%d accounts, want %d", accounts, bankAccounts)
	}
	b.t.Logf("%d transfers", len(ids))
}

// rollBack keeps the targets fenced until the bank has left them, however slow the machine is.
func (b *bank) rollBack(meanwhile func()) {
	b.t.Helper()
	linger := b.job.Hold("rollback-linger")
	rollback := b.job.Spawn("rollback", "--yes", "--timeout=60s")
	meanwhile()
	b.on("source")
	linger.Release()
	rollback.Expect(0, "back on the source", "write pause")
}
