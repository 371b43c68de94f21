package testenv

// PID returns the manager's process ID, which is also that of its process group.
func (m *Manager) PID() int { return m.process.Pid }
