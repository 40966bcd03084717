package runs

func (e *Engine) freeSlots() int {
	limit := e.Setup().Config.DefaultAgent().Subagents.MaxConcurrent
	e.mu.Lock()
	defer e.mu.Unlock()
	return limit - e.slotsTaken
}

func (e *Engine) addSlots(n int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.slotsTaken += n
}
