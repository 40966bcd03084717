package store

// reserveLog does nothing, because APFS writes each change to new blocks.
func (*Store) reserveLog() {}
