package secret

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

const key = `sk-42:a/b+c "d"<é>&?`

func TestMaskKnowsEachForm(t *testing.T) {
	var m Masker
	m.Add(key)
	inJSON, _ := json.Marshal(key)
	for text, want := range map[string]string{
		"a " + key + " b " + key:                    "a [secret] b [secret]",
		"?key=" + url.QueryEscape(key):              "?key=[secret]",
		"/bot" + url.PathEscape(key) + "/getMe":     "/bot[secret]/getMe",
		url.UserPassword("ada", key).String() + "@": "ada:[secret]@",
		string(inJSON):                              `"[secret]"`,
		fmt.Sprintf("%q", key):                      `"[secret]"`,
		"nothing here":                              "nothing here",
	} {
		if got := m.Mask(text); got != want {
			t.Errorf("Mask(%q) = %q, want %q", text, got, want)
		}
	}
	for _, before := range []string{"", "a", "a:", "ada:"} {
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding} {
			got := m.Mask(encoding.EncodeToString([]byte(before + key + "\n")))
			if !strings.Contains(got, Placeholder) || len(got) > len(Placeholder)+10 {
				t.Errorf("base64 after %q is masked as %q", before, got)
			}
		}
	}
}

func TestOverlappingSecretsGoWhole(t *testing.T) {
	var m Masker
	m.Add("alpha-beta", "beta-gamma", "alpha-beta-long")
	if got := m.Mask("<alpha-beta-gamma> <alpha-beta-long>"); got != "<[secret]> <[secret]>" {
		t.Errorf("got %q", got)
	}
}

func TestPlaceholdersAreNotSecrets(t *testing.T) {
	var m Masker
	m.Add("", "ollama", "none", "lm-studio")
	const text = "none of ollama or lm-studio"
	if got := m.MaskPartial(text); got != text {
		t.Errorf("got %q", got)
	}
}

func TestAStreamNeverShowsPartOfASecret(t *testing.T) {
	var m Masker
	m.Add(key, "abcabcab")
	text := "sk-1 is not " + key + ", nor abcabcabcab."
	final, shown := m.Mask(text), ""
	for end := range len(text) + 1 {
		got := m.MaskPartial(text[:end])
		if !strings.HasPrefix(final, got) || !strings.HasPrefix(got, shown) {
			t.Fatalf("after %q it shows %q, having shown %q", text[:end], got, shown)
		}
		shown = got
	}
	if shown != "sk-1 is not [secret], nor [secret]." {
		t.Errorf("it ends as %q", shown)
	}
}

func TestWriterMasksALoggerWhileSecretsAreAdded(t *testing.T) {
	var m Masker
	var out strings.Builder
	encoder := zapcore.NewJSONEncoder(zap.NewProductionEncoderConfig())
	log := zap.New(zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(m.Writer(&out))), zap.InfoLevel))
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			own := fmt.Sprint(i, key)
			m.Add(own)
			log.Info("refused", zap.String("key", own))
		})
	}
	group.Wait()
	if n := strings.Count(out.String(), `"key":"[secret]"`); n != 8 {
		t.Errorf("%d of 8 entries are masked:\n%s", n, &out)
	}
}

func BenchmarkMaskCleanText(b *testing.B) {
	var m Masker
	for i := range 5 {
		m.Add(fmt.Sprint("sk-ant-api03-0123456789abcdefghijklmnop", i))
	}
	text := strings.Repeat("The parcel is due on Tuesday, says the shop's notice. ", 20)
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		m.Mask(text)
	}
}

func TestRotateKeepsTheLatestTwo(t *testing.T) {
	var m Masker
	m.Add("for-good")
	for _, token := range []string{"for-good", "token-one", "token-two", "token-three", "token-three"} {
		m.Rotate("server", token)
	}
	if got := m.Mask("for-good token-one token-two token-three"); got != "[secret] token-one [secret] [secret]" {
		t.Error(got)
	}
}
