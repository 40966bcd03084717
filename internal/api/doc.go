// Package api holds the operations that a person can ask of Vigil without a model.
//
// An operation is declared once, as an [Op]: its request and result, who may call it, whether it only reads, and how
// its result is put in words. [Handle] gives it its code. Three adapters turn what arrives into a [Request]: slash
// commands ([Command]), the socket (package control) and HTTP (package page). All go through [Service.Run].
//
// The operations on orders and on changes lie in folders of their own, because the test kit has to import this
// package, and the tests of those features import the kit.
package api
