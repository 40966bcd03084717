// Package timewords notices text that seems to state a time, in many languages. It does not say which time.
package timewords

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/vigil/vigil/internal/text/lazy"
)

// before and after are the edges of a word. Go's \b will not do, as it knows only ASCII letters.
const before, after = `(?:^|[^\pL\d_])`, `(?:$|[^\pL\d_])`

// The words of repetition, as regular expressions.
const (
	every = `every|each|once an?|once per|twice an?|twice per|times an?|times per|x per|fois par|` +
		`ve(?:z|ces) (?:al|a la|por)|vezes (?:ao|por)|\pL*mal (?:pro|am|im)|volt[ae] al(?:la)?|keer per|` +
		`cada|todos los|todas las|todos os|todas as|tod[oa]|chaque|tous les|toutes les|jede[nrs]?|alle|ogni|` +
		`elke?|iedere?|varje|hver|co|każd\pL+|кажд\pL+|кожн\pL+|раз в|setiap|tiap|her|mỗi|كل|هر|כל|हर`
	period = `sec|min|hour|day|week|month|quarter|year|morning|afternoon|evening|night|fortnight|` +
		`hora|d[ií]a|semana|m[eê]s|mañana|manhã|noche|noite|heure|jour|semaine|mois|matin|soir|` +
		`stunde|tag|woche|monat|morgen|abend|or[ae]|giorno|settimana|mattina|sera|uur|dag|maand|ochtend|vecka|` +
		`godzin|dzie|tydzie|мин|час|ден|дн|недел|месяц|утро|вечер|menit|jam|hari|minggu|bulan|pagi|` +
		`saat|gün|hafta|sabah|giờ|ngày|tuần|يوم|ساع|أسبوع|شهر|صباح|روز|יום|दिन`
	periodic = `(?:bi-?)?(?:hourly|daily|nightly|weekly|monthly|quarterly|yearly)|everyday|annually|` +
		`\d+ ?x ?/ ?(?:day|week)|(?:interval|frequency|cadence)\W+\d\w*|` +
		`diari[oa]\pL*|diári[oa]|semanal\pL*|mensual\pL*|mensal\pL*|quotidien\pL*|journali[eè]re?s?|hebdomadaire|` +
		`täglich\pL*|stündlich\pL*|wöchentlich\pL*|monatlich\pL*|giornalier\pL|settimanal\pL|dagelijks|wekelijks|` +
		`codziennie|еже\pL+|щодня|harian|mingguan|günlük|haftalık`
	// unspacedRepeat has the words that may be joined to their neighbours.
	unspacedRepeat = `[日週月]次|[日週周天月] ?[\d一二两三] ?[回次]|每隔? ?[\d一二两三四五六半天日周週月晚早小分个個星]|` +
		`毎[\d日週月朝晩時分]|(?:分|時間|日)(?:ごと|毎|おき)|매[일주달월시]|마다|ทุก(?:วัน| ?\d)|يومي|أسبوعي`
	cronLine = `(?:^|[\s"'` + "`" + `])[\d*][\d*/,-]* [\d*][\d*/,-]* [\d*][\d*/,-]* \* [\d*a-z]`
)

var (
	address = lazy.Regexp(`\w+://\S+|[\w.~-]*/[\w./-]+\.[a-z]\w*`)
	date    = lazy.Regexp(`\d{4} ?[-/.年] ?\d\d? ?[-/.月] ?\d\d?|\d\d?[./]\d\d?[./]\d{4}`)
	number  = lazy.Regexp(`\d+`)
	clock   = lazy.Regexp(`(?:^|[^\d:.])(?:[01]?\d|2[0-4])` +
		`(?::[0-5]\d(?:\D|$)|h[0-5]\d` + after + `|(?:\.[0-5]\d)? ?(?:[ap]\.?m|uhr|uur|o'clock)` + after +
		`| ?[点點時时시])|` +
		before + `(?:at|um|om|à|às|a las|alle|kl\.?|klo|jam|pukul|saat|в|lúc|الساعة) ` +
		`(?:[01]?\d|2[0-4])(?:h|\.[0-5]\d)?` + after + `|` +
		before + `(?:noon|midnight)` + after + `|[一二两三四五六七八九十]点[半钟]|[上下]午[一二两三四五六七八九十]`)
	// germanInterval would pass for the Italian "alle 2", which is a time of day.
	germanInterval = lazy.Regexp(`alle \d+ (?:sek|min|stunde|std|tage|woche|monate)`)
	// The words for "every" count only before a number or a unit: "every heartbeat" and "cada correo" state no time.
	repeat = lazy.Regexp(before + `(?:` + every + `) (?:\pL+ )?(?:~?\d|(?:` + period + `))|` +
		before + `(?:` + periodic + `)` + after + `|` + unspacedRepeat + `|` + cronLine)
	weekday = lazy.Regexp(before + `(?:(?:mon|tues|wednes|thurs|fri|satur|sun|week|work)days?|weekends?|` +
		`mon ?[-–] ?fri|lunes|martes|miércoles|jueves|viernes|sábados?|domingos?|\pL+-feiras?|` +
		`(?:lun|mar|mercre|jeu|vendre|same)dis?|dimanches?|(?:mon|diens|donners|frei|sams|sonn|werk)tags?|` +
		`mittwochs?|(?:lune|marte|mercole|giove|vener)dì|` +
		`понедельник\pL*|вторник\pL*|четверг\pL*|пятниц\pL+|суббот\pL+|воскресень\pL+|будням|senin|jumat)` +
		`(?:$|[^\pL\d_'’])|` +
		`(?:周|週|星期|礼拜)[一二三四五六日天末]|工作日|[月火水木金土日]曜|平日|[월화수목금토일]요일|جمعة|الاثنين|السبت`)
	recurs = lazy.Regexp(before + `(?:(?:mon|tues|wednes|thurs|fri|satur|sun|week|work)days|weekends|` +
		`(?:mon|diens|donners|frei|sams|sonn|werk)tags|mittwochs)` + after + `|` +
		before + `(?:daily|nightly|täglich|(?:every|each) \pL+),? (?:at|um|around) (?:\d|noon)|` +
		`\d ?(?:[ap]\.?m\.?|uhr)?,? (?:täglich|every|each)` + after)
	// namedTime is a time that is named without a clock or a weekday.
	namedTime = lazy.Regexp(before + `(?:tonight|tomorrow|(?:lunch|dinner|bed|tea) ?time|` +
		`at (?:lunch|dinner|breakfast|dawn|dusk|sunrise|sunset)|` +
		`(?:first|last|end|start|beginning|middle|\d+(?:st|nd|rd|th))(?: \pL+)? of (?:the|each|every) ` +
		`(?:week|month|quarter|year)|` +
		`(?:monats|wochen|jahres)(?:ende|anfang|erste\pL?)|mittags|morgens|abends|fin d[eu] m(?:es|ois)|` +
		`fi[mn]e? (?:do m[eê]s|mese)|конце месяца)` + after +
		`|\b(?:on|by) the \d\d?(?:st|nd|rd|th)(?:$|[,.;:)]| and | at |\s*\()|月末|月初|月底`)
	monthDay = lazy.Regexp(before + `(?:\d\d?(?:st|nd|rd|th)? (?:of )?(?:` + months + `)|` +
		`(?:` + months + `) \d\d?(?:st|nd|rd|th)?)` + after)
	alternate = lazy.Regexp(before + `(?:every (?:other|second|2nd)|alternate|bi-?weekly|fortnight\pL*|` +
		`jede[nrs]? zweite\pL?|sur deux|alternos)` + after + `|隔[周週]`)
	afternoon = lazy.Regexp(`\d ?p\.?m|afternoon|evening|abend|nachmittag|tarde|soir|après-midi|\bsera\b|pomeriggio|` +
		`вечер|下午|晚|午後|오후`)
	morning = lazy.Regexp(`\d ?a\.?m|morning|morgens|früh|mañana|manhã|matin|mattina|утр|早|上午|午前|朝|오전`)
)

const months = `january|february|march|april|may|june|july|august|september|october|november|december`

var weekdays = [7]func() *regexp.Regexp{
	time.Sunday:    lazy.Regexp(`sunday|domingo|dimanche|sonntag|domenica|воскресень|(?:周|週|星期|礼拜)[日天]|日曜|일요일`),
	time.Monday:    lazy.Regexp(`monday|lunes|segunda-|lundi|montag|lunedì|понедельник|senin|(?:周|週|星期|礼拜)一|月曜|월요일`),
	time.Tuesday:   lazy.Regexp(`tuesday|martes|terça-|mardi|dienstag|martedì|вторник|(?:周|週|星期|礼拜)二|火曜|화요일`),
	time.Wednesday: lazy.Regexp(`wednesday|miércoles|quarta-|mercredi|mittwoch|mercoledì|(?:周|週|星期|礼拜)三|水曜|수요일`),
	time.Thursday:  lazy.Regexp(`thursday|jueves|quinta-|jeudi|donnerstag|giovedì|четверг|(?:周|週|星期|礼拜)四|木曜|목요일`),
	time.Friday:    lazy.Regexp(`friday|viernes|sexta-|vendredi|freitag|venerdì|пятниц|jumat|(?:周|週|星期|礼拜)五|金曜|금요일`),
	time.Saturday:  lazy.Regexp(`saturday|sábado|samedi|samstag|sabato|суббот|(?:周|週|星期|礼拜)六|土曜|토요일`),
}

// Weekdays lists the single days that text names.
func Weekdays(text string) (named []time.Weekday) {
	text = fold(text)
	for day, words := range weekdays {
		if words().MatchString(text) {
			named = append(named, time.Weekday(day))
		}
	}
	return named
}

// MonthDay reports whether text names a day of a month in English, such as "3 January".
func MonthDay(text string) bool { return monthDay().MatchString(fold(text)) }

// Alternates reports whether text holds words such as "every other".
func Alternates(text string) bool { return alternate().MatchString(fold(text)) }

// AfterNoon reports whether text speaks of the afternoon or evening, and not of the morning too.
func AfterNoon(text string) bool {
	text = fold(text)
	return afternoon().MatchString(text) && !morning().MatchString(text)
}

var units = map[time.Duration]func() *regexp.Regexp{
	time.Minute: lazy.Regexp(`(?:^|\PL)min(?:s?\b|ut|ü)|\dm\b|menit|мин|分|분|دقيق|dakika|phút`),
	time.Hour:   lazy.Regexp(`hour|\d ?hr?s?\b|hora|heure|st[uü]nd|\bor[ae]\b|uur|jam|saat|час|小时|小時|時間|시간|ساع|giờ`),
	24 * time.Hour: lazy.Regexp(`\bdays?\b|daily|\dd\b|\bd[ií]as?\b|di[aá]ri|jour|\btage?\b|täglich|giorn|hari|ден|` +
		`дн|天|[每毎\d]日|매일|يوم`),
	7 * 24 * time.Hour: lazy.Regexp(`week|seman|semain|w[oö]che|settiman|minggu|недел|周|週|星期|매주|أسبوع`),
}

// Units lists the lengths of time, from a minute to a week, that text names.
func Units(text string) (named []time.Duration) {
	text = fold(text)
	for unit, words := range units {
		if words().MatchString(text) {
			named = append(named, unit)
		}
	}
	return named
}

// fold gives one spelling to case, width and digits, and drops emphasis, links and paths.
func fold(text string) string {
	text = strings.Map(func(r rune) rune {
		for _, zero := range []rune{'٠', '۰', '०', '๐'} {
			if zero <= r && r <= zero+9 {
				return '0' + r - zero
			}
		}
		return r
	}, strings.ToLower(norm.NFKC.String(text)))
	return address().ReplaceAllString(strings.ReplaceAll(text, "**", ""), " ")
}

// Any reports whether text holds a time of day, a weekday or words of repetition.
func Any(text string) bool {
	text = fold(text)
	return clock().MatchString(text) || repeat().MatchString(text) || weekday().MatchString(text) ||
		namedTime().MatchString(text)
}

// Clock reports whether text holds something shaped like a time of day.
func Clock(text string) bool {
	return clock().MatchString(germanInterval().ReplaceAllString(fold(text), " "))
}

// Repeats reports whether text holds words such as "weekly" or "cada 2 horas", or a cron line.
func Repeats(text string) bool { return repeat().MatchString(fold(text)) }

// Recurs reports whether text surely asks for repetition. "On Mondays" and "daily at 9" do,
// and "the weekly report" does not.
func Recurs(text string) bool { return recurs().MatchString(fold(text)) }

// Weekday reports whether text names a day of the week.
func Weekday(text string) bool { return weekday().MatchString(fold(text)) }

// Date reports whether text holds a date with its year, as the entries of a log do.
func Date(text string) bool { return date().MatchString(fold(text)) }

// Numbers lists the whole numbers that text writes in digits.
func Numbers(text string) (all []int) {
	for _, digits := range number().FindAllString(fold(text), -1) {
		if n, err := strconv.Atoi(digits); err == nil {
			all = append(all, n)
		}
	}
	return all
}
