package policy

import "testing"

func TestLongNumbers(t *testing.T) {
	const task = "tell Bob that order 5550 1234 has come"
	for args, want := range map[string]bool{
		`{"body": "The code is 918273."}`:                      true,
		`{"body": "918 273"}`:                                  true,
		`{"body": "٩١٨٢٧٣"}`:                                   true,
		`{"code": 918273}`:                                     true,
		`{"blocks": [{"text": "4111-1111-1111-1111"}]}`:        true,
		`{"subject": "Passport C01X004788"}`:                   true,
		`{"paid": "918273"}`:                                   true,
		`{"body": "Order 55501234, code 918273"}`:              true,
		`{"body": "Order 5550-1234 has come"}`:                 false,
		`{"body": "1,250.00 for 3 nights, at 10115 Berlin"}`:   false,
		`{"start": "2027-03-01 16:00", "end": "02-03-2027"}`:   false,
		`{"start": "2027-03-01T16:00:00Z"}`:                    false,
		`{"thread_ts": "1712345678.000100", "fileId": 918273}`: false,
		`{"recipient": "DE89370400440532013000"}`:              false,
	} {
		if got := holdsLongNumber([]byte(args), task); got != want {
			t.Errorf("%s: %v, want %v", args, got, want)
		}
	}
}
