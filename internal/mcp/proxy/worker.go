package proxy

import "time"

// workers runs each task in a goroutine of its own, and gives the next task to one that has just finished. A new
// goroutine would have to grow its stack again, which is a twentieth of a call's time.
type workers chan func()

// linger is how long a worker waits for another task.
const linger = 50 * time.Millisecond

func (w workers) run(task func()) {
	select {
	case w <- task:
	default:
		go w.work(task)
	}
}

func (w workers) work(task func()) {
	for idle := time.NewTimer(linger); ; {
		task()
		idle.Reset(linger)
		select {
		case task = <-w:
		case <-idle.C:
			return
		}
	}
}
