package sample

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"
)

const (
	// CatalogueSize is the number of shared items. Their ids run from 1, most popular first.
	CatalogueSize = 20000
	// ItemsPerReader is the length of every digest.
	ItemsPerReader = 10
)

// Item is a made-up article, about 400 bytes as JSON.
type Item struct {
	ID      int    `json:"id"`
	Author  string `json:"author"`
	URL     string `json:"url"`
	Title   string `json:"title"`
	Summary string `json:"summary"`
	Topic   string `json:"topic"`
	Minutes int    `json:"minutes"`
	Image   string `json:"image"`
}

// No phrase holds a character that JSON escapes: appendItem relies on it.
var (
	openings = phrases("What we learned from|A field guide to|The quiet return of|Q&A: making sense of|Why it's " +
		"time to rethink|The hidden cost of|Notes on|In praise of|A short history of|The trouble with|A beginner's " +
		"look at|Ten years of|The case for|Living with|The odd economics of|Second thoughts on")
	subjects = phrases("night trains|sourdough starters|public libraries|urban beekeeping|paper maps|four-day " +
		"weeks|tidal power|repair cafés|slow software|community radio|rooftop farms|cargo bikes|film cameras|seed " +
		"banks|chess clubs|heat pumps|street markets|open-water swimming|tiny forests|letter writing|canal " +
		"boats|amateur astronomy|shared kitchens|mechanical clocks")
	settings = phrases("in a small town|on a tight budget|after the boom|in the far north|at city scale|for busy " +
		"people|in winter|without the hype|by the numbers|on an island|one street at a time|from the inside")
	leads = phrases("It began as a weekend experiment.|Nobody expected the idea to last.|The first attempt went " +
		"badly wrong.|A dusty ledger held the first clue.|Three neighbours had the same problem.|The usual advice " +
		"turned out to be backwards.|One late delivery changed the whole plan.|It looks simple until you try it.")
	middles = phrases("We spent a year following|Twelve veterans explain|New figures cast fresh light on|An " +
		"unlikely team took on|Old photographs tell the story of|A patient sceptic measured|Readers wrote in " +
		"about|Two rivals compare notes on")
	endings = phrases("and the results surprised everyone involved.|and found that small habits mattered " +
		"most.|with costs, mistakes and a checklist to keep.|and the hardest part wasn't the money.|from the first " +
		"sketch to the opening day.|and there is still plenty left to argue about.|with a few lessons that travel " +
		"well.|and what comes next may matter more.")
	topics = phrases("Science|Cities|Food & Drink|Technology|Work|Travel|Design|Climate|Culture|History|Health|Money")
)

func phrases(list string) []string { return strings.Split(list, "|") }

const postPrefix = "https://example.com/posts/"

// ItemByID returns an item of the catalogue, or an unshared one.
func ItemByID(id int) Item {
	number, subject := strconv.Itoa(id), pick(id, "subject", subjects)
	return Item{
		ID:     id,
		Author: pick(id, "author", givenNames) + " " + pick(id, "authorFamily", familyNames),
		URL:    postPrefix + number + "?ref=digest",
		Title:  pick(id, "opening", openings) + " " + subject + " " + pick(id, "setting", settings),
		Summary: pick(id, "lead", leads) + " " + pick(id, "middle", middles) + " " + subject + ", " + pick(id, "ending",
			endings),
		Topic:   pick(id, "topic", topics),
		Minutes: 2 + draw(id, "minutes", 18),
		Image: "https://images.example.com/covers/" + strconv.FormatUint(hash(id, "image"),
			16) + "/square-240x240.jpg?quality=80",
	}
}

func appendItem(b []byte, id int) []byte {
	item := ItemByID(id)
	b = strconv.AppendInt(append(b, `{"id":`...), int64(id), 10)
	for _, text := range [...]string{
		`,"author":"`, item.Author, `","url":"`, item.URL, `","title":"`, item.Title, `","summary":"`, item.Summary,
		`","topic":"`, item.Topic, `","minutes":`, strconv.Itoa(item.Minutes), `,"image":"`, item.Image, `"}`,
	} {
		b = append(b, text...)
	}
	return b
}

// catalogueJSON holds each shared item's JSON under its id.
var catalogueJSON = sync.OnceValue(func() []string {
	items := make([]string, CatalogueSize+1)
	var b []byte
	for id := 1; id <= CatalogueSize; id++ {
		b = appendItem(b[:0], id)
		items[id] = string(b)
	}
	return items
})

// popularity is the cumulative Zipf distribution with exponent 1, which math/rand's cannot draw from.
var popularity = sync.OnceValue(func() []float64 {
	cumulative, total := make([]float64, CatalogueSize), 0.0
	for i := range cumulative {
		total += 1 / float64(i+1)
		cumulative[i] = total
	}
	return cumulative
})

// ItemIDs returns the ids of reader n's ten distinct items, best first.
func ItemIDs(n int) []int { return topItemIDs(n, ItemsPerReader) }

func topItemIDs(n, count int) []int {
	cumulative, ids := popularity(), make([]int, 0, count)
	var random rand.PCG
	random.Seed(hash(n, "items"), uint64(n))
	for len(ids) < count {
		at := float64(random.Uint64()>>11) / (1 << 53) * cumulative[CatalogueSize-1]
		if id := 1 + sort.SearchFloat64s(cumulative, at); !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// UnsharedItemIDs is ItemIDs for the hard variant: no other reader gets any of them.
func UnsharedItemIDs(n int) []int {
	ids := make([]int, ItemsPerReader)
	for i := range ids {
		ids[i] = CatalogueSize + (n-1)*ItemsPerReader + i + 1
	}
	return ids
}

var postLink = regexp.MustCompile(regexp.QuoteMeta(postPrefix) + `(\d+)`)

// ItemIDsIn returns the ids of the items that a mail's body links to, in order.
func ItemIDsIn(body string) []int {
	var ids []int
	for _, match := range postLink.FindAllStringSubmatch(body, -1) {
		id, _ := strconv.Atoi(match[1])
		ids = append(ids, id)
	}
	return slices.Compact(ids) // An item's title and its picture both link to it.
}
