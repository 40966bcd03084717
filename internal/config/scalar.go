package config

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/tailscale/hujson"

	"github.com/vigil/vigil/pkg/chat"
)

const day = 24 * time.Hour

var (
	addressType  = reflect.TypeFor[chat.Address]()
	durationType = reflect.TypeFor[time.Duration]()
)

// readScalar converts a literal to a value of kind t. Its errors never repeat the literal.
func readScalar(v hujson.Value, t reflect.Type, k key) (any, error) {
	literal, _ := v.Value.(hujson.Literal)
	text, quoted := literal.String(), literal.Kind() == '"'
	if quoted {
		var err error
		if text, err = expand(text); err != nil {
			return nil, err
		}
	}
	switch {
	case t == durationType:
		return readDuration(text, k)
	case t == addressType:
		address, err := chat.ParseAddress(text)
		if err != nil {
			return nil, errors.New(`must be a chat address, like "telegram:1001" or "terminal"`)
		}
		return address, nil
	case t.Kind() == reflect.String:
		if !quoted && (!k.isID() || literal.Kind() != '0') {
			return nil, errors.New(`must be text; put it in "double quotes"`)
		}
		return readText(text, k)
	case t.Kind() == reflect.Bool:
		if kind := literal.Kind(); kind != 't' && kind != 'f' {
			return nil, errors.New("must be true or false, without quotes")
		}
		return literal.Bool(), nil
	}
	return readNumber(literal, t)
}

// readText trims a name or a credential, which may have been pasted, or read from a file with its line end.
func readText(text string, k key) (string, error) {
	endings := []string{"token", "url", "server"}
	trimmed := k.isID() || slices.Contains([]string{"api_key", "name", "model"}, k.name) ||
		slices.ContainsFunc(endings, func(end string) bool { return strings.HasSuffix(k.name, end) })
	if !trimmed {
		return text, nil
	}
	text = strings.TrimSpace(text)
	if strings.ContainsFunc(text, unicode.IsControl) {
		return "", errors.New("holds a line break or another unseen character; type it afresh")
	}
	return text, nil
}

func readNumber(literal hujson.Literal, t reflect.Type) (any, error) {
	n, err := strconv.ParseFloat(string(literal), 64)
	switch {
	case err != nil:
		return nil, errors.New("must be a number, without quotes")
	case n < 0:
		return nil, errors.New("must not be negative")
	case t.Kind() == reflect.Float64:
		return n, nil
	case n != math.Trunc(n):
		return nil, errors.New("must be a whole number")
	case n > 1<<53 || t.Kind() == reflect.Int && n > math.MaxInt32:
		return nil, errors.New("is too large")
	}
	return int64(n), nil
}

func readDuration(text string, k key) (time.Duration, error) {
	text = strings.ReplaceAll(text, " ", "")
	if n, err := strconv.ParseFloat(text, 64); err == nil && n != 0 {
		if k.name != "interval" {
			return 0, fmt.Errorf(`needs a unit; write "%gs" for seconds, "%[1]gm" for minutes or "%[1]gd" for days`, n)
		}
		text += "m"
	}
	var days time.Duration
	if count, rest, found := strings.Cut(text, "d"); found {
		if n, err := strconv.ParseFloat(count, 64); err == nil && n >= 0 && n <= 36500 {
			days, text = time.Duration(n*float64(day)), "0s"+rest
		}
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 || days+d < 0 {
		return 0, errors.New(`must be a duration, like "90s", "15m", "1h30m" or "30d"`)
	}
	return days + d, nil
}

// durationText is the shortest form that readDuration reads as d.
func durationText(d time.Duration) string {
	if d > 0 && d%day == 0 {
		return fmt.Sprintf("%dd", d/day)
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}
