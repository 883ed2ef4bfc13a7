package controllers

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/controllers/owned"
	"daybreak.email/daybreak/test/rig/testenv/natstest"
)

func TestManagedConfigurationRunsARealServer(t *testing.T) {
	dc := &v1alpha1.DigestCampaign{ObjectMeta: metav1.ObjectMeta{Name: "daily"}}
	credentials := owned.NATSSecret(dc, "2K").Data // Without its prefix, a number.
	t.Setenv("NATS_USERNAME", string(credentials["username"]))
	t.Setenv("NATS_PASSWORD", string(credentials["password"]))
	path := filepath.Join(t.TempDir(), "nats.conf")
	if err := os.WriteFile(path, []byte(owned.NATSConfig(dc, new(resource.MustParse("1G"))).Data["nats.conf"]),
		0o600); err != nil {
		t.Fatal(err)
	}
	options, err := server.ProcessConfigFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if !options.JetStream {
		t.Error("the configuration does not enable JetStream")
	}
	options.Port, options.HTTPPort, options.StoreDir = 0, 0, ""
	broker := natstest.Start(t, options)
	if got := broker.JetStreamConfig(); !got.SyncAlways || got.MaxMemory < 64<<20 || got.MaxStore != 900e6 {
		t.Errorf("JetStream has %+v", got)
	}
	for password, admitted := range map[string]bool{string(credentials["password"]): true, "": false} {
		conn, err := nats.Connect(broker.ClientURL(), nats.UserInfo(string(credentials["username"]), password))
		if conn.Close(); (err == nil) != admitted {
			t.Errorf("the password %q gave %v", password, err)
		}
	}
}

func managedBroker(s *site) {
	s.apply()
	s.shows("Reconciling", "BrokerUnavailable", `StatefulSet "daily-nats"`)
	s.settle("Ready")
	server := await[appsv1.StatefulSet](s, "daily-nats").Spec.Template
	s.admit("nats", server)
	if env := server.Spec.Containers[0].Env; env[len(env)-1] != (corev1.EnvVar{
		Name: "GOMEMLIMIT", Value: "483183810",
	}) {
		s.Errorf("the broker has %v, want a GOMEMLIMIT of 45%% of 1Gi", env[len(env)-1])
	}
	if got, want := s.mounted("daily-send").Spec.NATS.External.URL,
		"nats://daily-nats."+s.setup.Namespace+".svc:4222"; got != want {
		s.Errorf("workers connect to %s, want %s", got, want)
	}
	password := string(await[corev1.Secret](s, "daily-nats").Data["password"])
	if given, _ := s.scheduler().options.Secrets("daily-nats"); len(password) < 20 || given["password"] != password {
		s.Error("the scheduler does not have the generated password")
	}

	var self appsv1.Deployment
	s.must(s.Client.Get(s.Context(), client.ObjectKey{Namespace: "daybreak-system", Name: "daybreak-operator"}, &self))
	from := await[networkingv1.NetworkPolicy](s, "daily-nats").Spec.Ingress[0].From
	for i, pod := range []corev1.PodTemplateSpec{
		await[appsv1.Deployment](s, "daily-send").Spec.Template, self.Spec.Template,
	} {
		admits := labels.SelectorFromSet(from[i].PodSelector.MatchLabels)
		if !admits.Matches(labels.Set(pod.Labels)) ||
			admits.Matches(labels.Set{owned.LabelManagedBy: owned.Manager, owned.LabelCampaign: "weekly"}) {
			s.Errorf("the NetworkPolicy admits %v, and the Pod has %v", admits, pod.Labels)
		}
	}

	claim := await[corev1.PersistentVolumeClaim](s, "daily-nats")
	if len(claim.OwnerReferences) > 0 {
		s.Error("the volume would be deleted with the campaign")
	}
	s.kubectl("delete", "digestcampaign/daily")
	s.apply()
	s.settle("Ready")
	if await[corev1.PersistentVolumeClaim](s, "daily-nats").UID != claim.UID ||
		!metav1.IsControlledBy(await[appsv1.StatefulSet](s, "daily-nats"), s.campaign()) {
		s.Error("the new campaign did not take up the volume and the server")
	}

	s.patch(`{"nats":{"external":{"url":"nats://nats.invalid"}}}`)
	s.settle("Ready")
	s.until("the server is removed", func() bool { return !s.has("daily-nats", &appsv1.StatefulSet{}) })
	await[corev1.PersistentVolumeClaim](s, "daily-nats")
}

func volumeEdits(s *site) {
	class := &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: "fixed"}, Provisioner: "example.com/none"}
	s.must(s.Client.Create(s.Context(), class))
	s.setup.Edit = func(spec *v1alpha1.DigestCampaignSpec) {
		spec.NATS.Managed = &v1alpha1.ManagedNATS{StorageClassName: &class.Name}
	}
	s.apply()
	claim := await[corev1.PersistentVolumeClaim](s, "daily-nats")
	claim.Status.Phase = corev1.ClaimBound
	s.must(s.Client.Status().Update(s.Context(), claim))
	before := s.mounted("daily-send").Hash()

	s.patch(`{"nats":{"managed":{"storage":"20Gi"}}}`)
	s.shows("Stalled", "VolumeUnchanged", "cannot grow")
	s.kubectl("patch", "storageclass", "fixed", "-p", `{"allowVolumeExpansion":true}`)
	s.settle("Ready")
	s.patch(`{"nats":{"managed":{"storage":"1Gi"}}}`)
	s.settle("Ready")
	if got := await[corev1.PersistentVolumeClaim](s,
		"daily-nats").Spec.Resources.Requests.Storage().String(); got != "20Gi" {
		s.Errorf("the volume has %s, want 20Gi", got)
	}
	if s.mounted("daily-send").Hash() != before {
		s.Error("editing the volume restarted the workers")
	}
	s.patch(`{"shards":3,"nats":{"managed":{"storageClassName":"fast"}}}`)
	s.shows("Stalled", "VolumeUnchanged", "cannot change")
	if s.mounted("daily-send").Spec.Shards != 3 {
		s.Error("the volume held up the rest of the spec")
	}
}

func someoneElsesSecret(s *site) {
	s.kubectl("create", "secret", "generic", "daily-nats", "--from-literal=password=theirs")
	s.apply()
	s.shows("Stalled", "NameTaken", `Secret "daily-nats"`)
	if made := s.kubectl("get", "deployments,statefulsets", "-o", "name"); strings.TrimSpace(made) != "" {
		s.Errorf("these would mount someone else's Secret: %s", made)
	}
}
