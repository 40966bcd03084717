// Package api holds the operations that a person can ask of Vigil without a model.
package api
