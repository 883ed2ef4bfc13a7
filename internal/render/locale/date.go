package locale

import (
	"strings"
	"time"
)

// Date is t.Format(layout), with the language's names of months and weekdays.
func (l *Locale) Date(t time.Time, layout string) string {
	if l.base == "en" {
		return t.Format(layout)
	}
	out := make([]byte, 0, 64)
	written := 0
	for at := 0; at < len(layout); at++ {
		if name, length := l.nameAt(t, layout, at); length > 0 {
			out = append(t.AppendFormat(out, layout[written:at]), name...)
			written = at + length
		}
	}
	return string(t.AppendFormat(out, layout[written:]))
}

// nameAt returns the name that the layout asks for at a position, and the length of the word that asks, or 0.
func (l *Locale) nameAt(t time.Time, layout string, at int) (name string, length int) {
	switch rest := layout[at:]; {
	case strings.HasPrefix(rest, "January"):
		return l.month(t.Month(), l.translator.MonthWide(t.Month()), layout), len("January")
	case strings.HasPrefix(rest, "Monday"):
		return l.translator.WeekdayWide(t.Weekday()), len("Monday")
	case len(rest) > 3 && 'a' <= rest[3] && rest[3] <= 'z': // As in Go, "Month" and "Janet" are plain words.
	case strings.HasPrefix(rest, "Jan"):
		return l.month(t.Month(), l.translator.MonthAbbreviated(t.Month()), layout), len("Jan")
	case strings.HasPrefix(rest, "Mon"):
		return l.translator.WeekdayAbbreviated(t.Weekday()), len("Mon")
	}
	return "", 0
}

// month returns name, or the month's standalone form if name is a whole word and the layout has no day.
func (l *Locale) month(m time.Month, name, layout string) string {
	names, inflects := standaloneMonths[l.base]
	hasDay := strings.Count(layout, "2") > strings.Count(layout, "2006")
	if !inflects || hasDay || name != l.translator.MonthWide(m) {
		return name
	}
	return strings.Fields(names)[m-1]
}

// standaloneMonths are for the languages that inflect a month beside a day: "5 января", but "январь 2027".
// The translators have only the first form.
var standaloneMonths = map[string]string{
	"be": "студзень люты сакавік красавік май чэрвень ліпень жнівень верасень кастрычнік лістапад снежань",
	"ca": "gener febrer març abril maig juny juliol agost setembre octubre novembre desembre",
	"cs": "leden únor březen duben květen červen červenec srpen září říjen listopad prosinec",
	"el": "Ιανουάριος Φεβρουάριος Μάρτιος Απρίλιος Μάιος Ιούνιος Ιούλιος Αύγουστος Σεπτέμβριος Οκτώβριος " +
		"Νοέμβριος Δεκέμβριος",
	"fa": "ژانویه فوریه مارس آوریل مه ژوئن ژوئیه اوت سپتامبر اکتبر نوامبر دسامبر",
	"fi": "tammikuu helmikuu maaliskuu huhtikuu toukokuu kesäkuu heinäkuu elokuu syyskuu lokakuu marraskuu joulukuu",
	"hr": "siječanj veljača ožujak travanj svibanj lipanj srpanj kolovoz rujan listopad studeni prosinac",
	"hy": "հունվար փետրվար մարտ ապրիլ մայիս հունիս հուլիս օգոստոս սեպտեմբեր հոկտեմբեր նոյեմբեր դեկտեմբեր",
	"lt": "sausis vasaris kovas balandis gegužė birželis liepa rugpjūtis rugsėjis spalis lapkritis gruodis",
	"pl": "styczeń luty marzec kwiecień maj czerwiec lipiec sierpień wrzesień październik listopad grudzień",
	"ru": "январь февраль март апрель май июнь июль август сентябрь октябрь ноябрь декабрь",
	"sk": "január február marec apríl máj jún júl august september október november december",
	"uk": "січень лютий березень квітень травень червень липень серпень вересень жовтень листопад грудень",
}
