// Package undo keeps the ledger of what runs have changed, and puts it back.
//
// A change is written down before it is made and settled after, so one that went through has its undo whatever
// crashes. Each Kind of change knows how to describe, settle and restore its own.
//
// An undo is a run. It first claims the changes that it is about, and then makes their opposites, which enter the
// ledger like any other change. So it goes on after a crash, and can itself be undone.
package undo
