package sample

import (
	"encoding/json"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"daybreak.email/daybreak/internal/model/zone"
)

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if math.Abs(got-want) > tolerance {
		t.Errorf("%s is %.4f, want %.4f", what, got, want)
	}
}

func TestReadersMatchTheWorkload(t *testing.T) {
	a := Audience{Size: 200_000}
	var inactive, optedOut float64
	inZone, names := map[string]float64{}, map[string]bool{}
	for n := 1; n <= a.Size; n++ {
		r := a.Reader(n)
		if r.Inactive {
			inactive++
		} else if r.Unsubscribed || r.Suspended {
			optedOut++
		}
		if a.Eligible(n) == (r.Inactive || r.Unsubscribed || r.Suspended) {
			t.Fatalf("Eligible is %v for %+v", a.Eligible(n), r)
		}
		inZone[r.Zone]++
		names[r.Name] = true
	}
	size := float64(a.Size)
	near(t, "the inactive share", inactive/size, 0.5, 0.005)
	near(t, "the opted-out share of the rest", optedOut/(size-inactive), 0.225, 0.005)
	near(t, "CountEligible", float64(a.CountEligible()), size-inactive-optedOut, 0)
	for _, z := range Zones() {
		want := size * float64(z.Weight) / float64(cumulativeWeights[len(zones)-1])
		near(t, z.Name, inZone[z.Name], want, 4*math.Sqrt(want))
		if _, err := zone.Parse(z.Name); err != nil || z.Weight < 1 {
			t.Errorf("%+v: %v", z, err)
		}
	}
	if len(inZone) != 55 || !names[""] || !names["山田 花子"] {
		t.Errorf("%d zones and %d names are in use", len(inZone), len(names))
	}
}

func TestOptions(t *testing.T) {
	a := Audience{Size: 1000, AllEligible: true, Zone: "Asia/Tokyo", UUIDs: true}
	for n := 1; n <= a.Size; n++ {
		if r := a.Reader(n); r.Zone != a.Zone || r.Inactive || len(r.ID) != 36 || Number(r.ID) != n ||
			Number(r.Email) != n {
			t.Fatalf("reader %d is %+v", n, r)
		}
	}
	if a.CountEligible() != a.Size || a.Eligible(0) || a.Eligible(a.Size+1) || Number("someone@example.com") != 0 {
		t.Error("a stranger is taken for a reader")
	}
}

func TestItemsFollowZipf(t *testing.T) {
	const readers = 20_000
	asFirst := make([]float64, CatalogueSize+1)
	for n := 1; n <= readers; n++ {
		ids := ItemIDs(n)
		asFirst[ids[0]]++
		if len(slices.Compact(slices.Sorted(slices.Values(ids)))) != ItemsPerReader {
			t.Fatalf("reader %d gets %v", n, ids)
		}
	}
	const harmonic = 10.4807 // 1 + 1/2 + … + 1/20000
	for _, id := range []int{1, 2, 10} {
		near(t, "an item's share of first places", asFirst[id]/readers*float64(id), 1/harmonic, 0.015)
	}
	if first, second := UnsharedItemIDs(1), UnsharedItemIDs(2); first[0] <= CatalogueSize ||
		second[0] <= first[ItemsPerReader-1] {
		t.Errorf("%v and %v overlap", first, second)
	}
}

func TestCatalogueIsJSON(t *testing.T) {
	size := 0
	for id := 1; id <= CatalogueSize; id++ {
		var item Item
		if err := json.Unmarshal([]byte(catalogueJSON()[id]), &item); err != nil || item != ItemByID(id) {
			t.Fatalf("%s: %v", catalogueJSON()[id], err)
		}
		size += len(catalogueJSON()[id])
	}
	near(t, "an item's size", float64(size)/CatalogueSize, 400, 25)
}

func TestRecommenderReportsWhoWasAskedFor(t *testing.T) {
	var asked []int
	rec, uuids := &Recommender{Observe: func(n int) { asked = append(asked, n) }}, Audience{UUIDs: true}
	call := func(method, path, body string) *httptest.ResponseRecorder {
		w := httptest.NewRecorder()
		rec.ServeHTTP(w, httptest.NewRequest(method, path, strings.NewReader(body)))
		return w
	}
	if got := ItemIDsIn(call(http.MethodGet, "/users/"+uuids.ID(7)+"/digest", "").Body.String()); !slices.Equal(got,
		ItemIDs(7)) {
		t.Errorf("got %v, want %v", got, ItemIDs(7))
	}
	var batch struct {
		Users map[string]struct{ Items []int }
	}
	err := json.Unmarshal(call(http.MethodPost, "/digests",
		`{"users":[{"id":8},{"id":"x"},{"id":"`+uuids.ID(9)+`"}]}`).Body.Bytes(), &batch)
	if err != nil || len(batch.Users) != 2 || !slices.Equal(batch.Users[uuids.ID(9)].Items, ItemIDs(9)) {
		t.Errorf("got %+v, %v", batch, err)
	}
	if status := call(http.MethodGet, "/users/x/digest", "").Code; status != http.StatusNotFound || !slices.Equal(asked,
		[]int{7, 8, 9}) {
		t.Errorf("a stranger got %d, and %v were asked for", status, asked)
	}
}

func BenchmarkRecommender(b *testing.B) {
	body := `{"users":[{"id":1}`
	for n := 2; n <= 100; n++ {
		body += `,{"id":` + (Audience{}).ID(n) + `}`
	}
	for name, rec := range map[string]*Recommender{"shared": {}, "unshared": {Unshared: true}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				rec.ServeHTTP(&httptest.ResponseRecorder{},
					httptest.NewRequest(http.MethodPost, "/digests", strings.NewReader(body+"]}")))
			}
		})
	}
}
