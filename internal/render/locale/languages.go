package locale

import (
	"github.com/go-playground/locales"
	"github.com/go-playground/locales/af"
	"github.com/go-playground/locales/am"
	"github.com/go-playground/locales/ar"
	"github.com/go-playground/locales/az"
	"github.com/go-playground/locales/be"
	"github.com/go-playground/locales/bg"
	"github.com/go-playground/locales/bn"
	"github.com/go-playground/locales/bs"
	"github.com/go-playground/locales/ca"
	"github.com/go-playground/locales/cs"
	"github.com/go-playground/locales/cy"
	"github.com/go-playground/locales/da"
	"github.com/go-playground/locales/de"
	"github.com/go-playground/locales/de_AT"
	"github.com/go-playground/locales/el"
	"github.com/go-playground/locales/en"
	"github.com/go-playground/locales/es"
	"github.com/go-playground/locales/et"
	"github.com/go-playground/locales/eu"
	"github.com/go-playground/locales/fa"
	"github.com/go-playground/locales/fi"
	"github.com/go-playground/locales/fil"
	"github.com/go-playground/locales/fr"
	"github.com/go-playground/locales/fr_CA"
	"github.com/go-playground/locales/ga"
	"github.com/go-playground/locales/gl"
	"github.com/go-playground/locales/gu"
	"github.com/go-playground/locales/he"
	"github.com/go-playground/locales/hi"
	"github.com/go-playground/locales/hr"
	"github.com/go-playground/locales/hu"
	"github.com/go-playground/locales/hy"
	"github.com/go-playground/locales/id"
	"github.com/go-playground/locales/is"
	"github.com/go-playground/locales/it"
	"github.com/go-playground/locales/ja"
	"github.com/go-playground/locales/ka"
	"github.com/go-playground/locales/kk"
	"github.com/go-playground/locales/km"
	"github.com/go-playground/locales/kn"
	"github.com/go-playground/locales/ko"
	"github.com/go-playground/locales/lt"
	"github.com/go-playground/locales/lv"
	"github.com/go-playground/locales/mk"
	"github.com/go-playground/locales/ml"
	"github.com/go-playground/locales/mn"
	"github.com/go-playground/locales/mr"
	"github.com/go-playground/locales/ms"
	"github.com/go-playground/locales/nb"
	"github.com/go-playground/locales/ne"
	"github.com/go-playground/locales/nl"
	"github.com/go-playground/locales/nn"
	"github.com/go-playground/locales/pa"
	"github.com/go-playground/locales/pl"
	"github.com/go-playground/locales/pt"
	"github.com/go-playground/locales/pt_PT"
	"github.com/go-playground/locales/ro"
	"github.com/go-playground/locales/ru"
	"github.com/go-playground/locales/si"
	"github.com/go-playground/locales/sk"
	"github.com/go-playground/locales/sl"
	"github.com/go-playground/locales/sq"
	"github.com/go-playground/locales/sr"
	"github.com/go-playground/locales/sr_Latn"
	"github.com/go-playground/locales/sv"
	"github.com/go-playground/locales/sw"
	"github.com/go-playground/locales/ta"
	"github.com/go-playground/locales/te"
	"github.com/go-playground/locales/th"
	"github.com/go-playground/locales/tr"
	"github.com/go-playground/locales/uk"
	"github.com/go-playground/locales/ur"
	"github.com/go-playground/locales/uz"
	"github.com/go-playground/locales/vi"
	"github.com/go-playground/locales/zh"
	"github.com/go-playground/locales/zh_Hant"
	"github.com/go-playground/locales/zu"
)

// translators holds CLDR's names and plural rules, by language. A script or a region is listed only where
// it changes them. Each costs binary size, but no memory until a campaign uses it.
var translators = map[string]func() locales.Translator{
	"af": af.New, "am": am.New, "ar": ar.New, "az": az.New, "be": be.New,
	"bg": bg.New, "bn": bn.New, "bs": bs.New, "ca": ca.New, "cs": cs.New,
	"cy": cy.New, "da": da.New, "de": de.New, "de-AT": de_AT.New, "el": el.New,
	"en": en.New, "es": es.New, "et": et.New, "eu": eu.New, "fa": fa.New,
	"fi": fi.New, "fil": fil.New, "fr": fr.New, "fr-CA": fr_CA.New, "ga": ga.New,
	"gl": gl.New, "gu": gu.New, "he": he.New, "hi": hi.New, "hr": hr.New,
	"hu": hu.New, "hy": hy.New, "id": id.New, "is": is.New, "it": it.New,
	"ja": ja.New, "ka": ka.New, "kk": kk.New, "km": km.New, "kn": kn.New,
	"ko": ko.New, "lt": lt.New, "lv": lv.New, "mk": mk.New, "ml": ml.New,
	"mn": mn.New, "mr": mr.New, "ms": ms.New, "nb": nb.New, "ne": ne.New,
	"nl": nl.New, "nn": nn.New, "pa": pa.New, "pl": pl.New, "pt": pt.New,
	"pt-PT": pt_PT.New, "ro": ro.New, "ru": ru.New, "si": si.New, "sk": sk.New,
	"sl": sl.New, "sq": sq.New, "sr": sr.New, "sr-Latn": sr_Latn.New, "sv": sv.New,
	"sw": sw.New, "ta": ta.New, "te": te.New, "th": th.New, "tr": tr.New,
	"uk": uk.New, "ur": ur.New, "uz": uz.New, "vi": vi.New, "zh": zh.New,
	"zh-Hant": zh_Hant.New, "zu": zu.New,
	"no": nb.New,
}
