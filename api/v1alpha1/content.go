package v1alpha1

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Audience is one read-only query over your own database.
type Audience struct {
	// The database's URL: postgres://…, mysql://… or sqlite:PATH.
	URLSecretRef SecretKeyRef `json:"urlSecretRef"`

	// A SELECT that returns id, email, time_zone, unsubscribed, suspended and,
	// unless activeWithinDays is 0, last_active_at. It may return due and
	// send_hour, and use :local_date and :target_at. Templates see every
	// column under .User.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=65536
	// +kubebuilder:validation:XValidation:rule="!self.matches('[{][{]([^{}]*[- ($])?[.][A-Za-z]')",message="takes no template: use SQL's :name parameters in place of {{ }}"
	Query string `json:"query"`

	// Readers whose last_active_at is older than this get no digest. 0 turns the filter off.
	// +kubebuilder:default=45
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=36500
	// +optional
	ActiveWithinDays *int32 `json:"activeWithinDays,omitempty"`

	// The zone of readers whose time_zone is empty or unreadable.
	// +kubebuilder:default=UTC
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:XValidation:rule="!self.contains('{{')",message="takes no template: write the value itself, without {{ }}"
	// +optional
	DefaultTimeZone string `json:"defaultTimeZone,omitempty"`
}

// Recommender picks each reader's items.
//
// +kubebuilder:validation:XValidation:rule="has(self.http) != has(self.sql)",message="set exactly one of http and sql"
// +kubebuilder:validation:XValidation:rule="self.minItems <= self.maxItems",message="minItems may not exceed maxItems"
type Recommender struct {
	// A service that answers in JSON.
	// +optional
	HTTP *HTTPRecommender `json:"http,omitempty"`

	// A query over the audience's database.
	// +optional
	SQL *SQLRecommender `json:"sql,omitempty"`

	// Fills in items that are only ids, at the time of sending.
	// +optional
	ItemQuery *ItemQuery `json:"itemQuery,omitempty"`

	// Whether a day with items for nobody, or for far fewer readers than usual, is normal. If unset, it is
	// normal only for a query that gives everyone the same list of what is new, such as a blog's new posts.
	// +optional
	AllowEmptyDays *bool `json:"allowEmptyDays,omitempty"`

	// A reader with fewer items is skipped.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=1
	// +optional
	MinItems int32 `json:"minItems,omitempty"`

	// Items past this number are left out.
	// +kubebuilder:default=10
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=200
	// +optional
	MaxItems int32 `json:"maxItems,omitempty"`
}

// HTTPRecommender asks a service, once per reader or once per batch of readers.
//
// +kubebuilder:validation:XValidation:rule="has(self.url) != has(self.batchURL)",message="set exactly one of url and batchURL"
// +kubebuilder:validation:XValidation:rule="!has(self.batchURL) || (!has(self.body) && (!has(self.method) || self.method == 'POST'))",message="a batch call is a POST with a fixed body: remove method and body"
// +kubebuilder:validation:XValidation:rule="!has(self.body) || !has(self.method) || self.method == 'POST'",message="a body needs method POST"
type HTTPRecommender struct {
	// A template for one reader's URL. Its values are percent-escaped.
	// +kubebuilder:validation:MaxLength=4096
	// +kubebuilder:validation:Pattern=`^https?://`
	// +optional
	URL string `json:"url,omitempty"`

	// The method for url. The default is POST when there is a body, otherwise GET.
	// +kubebuilder:validation:Enum=GET;POST
	// +optional
	Method string `json:"method,omitempty"`

	// A template for the JSON body, such as {"user_id": {{ json .User.id }}}.
	// +kubebuilder:validation:MaxLength=16384
	// +optional
	Body string `json:"body,omitempty"`

	// A URL that takes up to 100 readers in one POST.
	// +kubebuilder:validation:MaxLength=4096
	// +kubebuilder:validation:Pattern=`^https?://`
	// +kubebuilder:validation:XValidation:rule="!self.contains('{{')",message="takes no template: write the value itself, without {{ }}"
	// +optional
	BatchURL string `json:"batchURL,omitempty"`

	// The dotted path of the items in a reader's reply; "." is the reply itself.
	// +kubebuilder:default=items
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule="!self.contains('{{')",message="takes no template: write the value itself, without {{ }}"
	// +optional
	ItemsPath string `json:"itemsPath,omitempty"`

	// A Secret whose keys and values are sent as headers.
	// +optional
	HeadersSecretRef *LocalRef `json:"headersSecretRef,omitempty"`

	// How long one call may take.
	// +kubebuilder:default="5s"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('10ms') && duration(self) <= duration('2m')",message="must be from 10ms to 2m, written with the units ms, s and m"
	// +optional
	Timeout metav1.Duration `json:"timeout,omitzero"`
}

// SQLRecommender reads items from the audience's database.
type SQLRecommender struct {
	// A SELECT with one row per item, best first. With :ids, up to 100 readers'
	// ids, it returns user_id too. Without, every reader gets the same items.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=65536
	// +kubebuilder:validation:XValidation:rule="!self.matches('[{][{]([^{}]*[- ($])?[.][A-Za-z]')",message="takes no template: use SQL's :name parameters in place of {{ }}"
	Query string `json:"query"`
}

// ItemQuery turns item ids into items.
type ItemQuery struct {
	// The dotted path of the id in an item. Omit it when the items are bare ids, or have an id field.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule="!self.contains('{{')",message="takes no template: write the value itself, without {{ }}"
	// +optional
	IDPath string `json:"idPath,omitempty"`

	// A SELECT over :ids that returns id and the item's fields. An id with no row is left out.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=65536
	// +kubebuilder:validation:XValidation:rule="!self.matches('[{][{]([^{}]*[- ($])?[.][A-Za-z]')",message="takes no template: use SQL's :name parameters in place of {{ }}"
	Query string `json:"query"`
}

// Message is the mail itself. Its templates are Go templates that see .User,
// .Items, .Data, .Date and .UnsubscribeURL.
type Message struct {
	// The sender.
	From Address `json:"from"`

	// Where replies go.
	// +optional
	ReplyTo *Address `json:"replyTo,omitempty"`

	// A template for the subject. A reader whose subject comes out empty fails.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Subject string `json:"subject,omitempty"`

	// The body's templates. Omit it for the built-in design.
	// +optional
	Template *Template `json:"template,omitempty"`

	// A column whose value, such as pt-BR, picks body.pt-BR.html, then body.pt.html,
	// then body.html. subject.pt-BR.txt is picked the same way.
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:XValidation:rule="!self.contains('{{')",message="takes no template: write the value itself, without {{ }}"
	// +optional
	VariantColumn string `json:"variantColumn,omitempty"`

	// The language of body.html and of the subject, such as de or pt-BR. It decides how dates,
	// numbers and plurals are written. The default is en. A variant's name is its own language.
	// +kubebuilder:validation:MaxLength=35
	// +kubebuilder:validation:XValidation:rule="!self.contains('{{')",message="takes no template: write the value itself, without {{ }}"
	// +optional
	Language string `json:"language,omitempty"`

	// What relative links and pictures in values are resolved against, such as https://example.com/.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^https?://[^/?#]`
	// +kubebuilder:validation:XValidation:rule="!self.contains('{{')",message="takes no template: write the value itself, without {{ }}"
	// +optional
	BaseURL string `json:"baseURL,omitempty"`

	// A Secret of keys that hmacSHA256 signs links with. No template can print one.
	// +optional
	KeysSecretRef *LocalRef `json:"keysSecretRef,omitempty"`

	// More headers. Each value is a template, and an empty one leaves its header out. They
	// replace the defaults for Auto-Submitted, X-Auto-Response-Suppress and List-Id.
	// +kubebuilder:validation:MaxProperties=32
	// +optional
	Headers map[string]string `json:"headers,omitempty"`
}

// Address is a mailbox.
type Address struct {
	// A template for the display name. If it comes out empty, the address stands alone.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Name string `json:"name,omitempty"`

	// The address alone, without a name or angle brackets.
	// +kubebuilder:validation:MaxLength=254
	// +kubebuilder:validation:XValidation:rule="self.matches('^[^@[:space:]<>]+@[^@[:space:]<>]+$')",message="must be an address alone: put the display name in name"
	// +kubebuilder:validation:XValidation:rule="!self.contains('{{')",message="takes no template: write the value itself, without {{ }}"
	Email string `json:"email"`
}

// Fixed returns what is the same for every reader: the address, and the name unless it has actions.
func (a Address) Fixed() Address {
	if strings.Contains(a.Name, "{{") {
		a.Name = ""
	}
	return a
}

// Template says where the body's templates are.
type Template struct {
	// A ConfigMap with body.html, and optionally body.txt, variants and partials.
	ConfigMapRef LocalRef `json:"configMapRef"`
}
