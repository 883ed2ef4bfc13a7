//go:build cluster

package cluster

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"daybreak.email/daybreak/api/v1alpha1"
)

const ownedPods = "--selector=daybreak.email/campaign=quickstart"

// TestInstallYAML takes the quickstart through one day of everything that happens to a cluster.
func TestInstallYAML(t *testing.T) {
	s := &site{T: t, namespace: "daybreak-quickstart"}
	defer s.describeOnFailure()
	defer s.in(operatorNamespace).describeOnFailure()
	first := s.dist(firstImage)

	s.step("two applies", func(s *site) {
		s.in(operatorNamespace).apply(first.install)
		s.in(operatorNamespace).rolledOut(operator)
		s.apply(first.quickstart)
		// This makes the day last until the limit is lifted, however slowly the steps go.
		s.patch(`{"rateLimits":{"sendPerSecond":15}}`)
		s.wait("--for=condition=Ready", campaign)
	})
	s.forwardInbox()
	s.check("least privilege", leastPrivilege)
	s.step("mail arrives", (*site).awaitMoreMail)

	var backup string
	for _, event := range []struct {
		name   string
		happen func(*site)
	}{
		{"workers are deleted", deleteWorkers},
		{"the operator is deleted", deleteOperator},
		{"the operator stays away", stopOperator},
		{"the broker is deleted", deleteBroker},
		{"a role is scaled, and drifts", scaleAndDrift},
		{"the API key is rotated", rotateKey},
		{"the broker is backed up", func(s *site) { backup = backUp(s) }},
		{"the operator is upgraded", upgrade},
	} {
		s.step(event.name, func(s *site) {
			event.happen(s)
			s.awaitMoreMail()
		})
	}

	s.step("the day is delivered", func(s *site) {
		s.patch(`{"rateLimits":null}`)
		s.awaitReason(v1alpha1.ConditionDelivering, "Complete")
		s.wait("--for=condition=Ready", campaign)
		s.expectOneMailEach()
		// A mail whose answer could not be recorded, with the broker away, is unknown although it arrived.
		if day := s.day(); day.Selected != int64(audience.CountEligible()) || day.Sent+day.Unknown != day.Selected {
			s.Errorf("%d readers are eligible, and the status says %+v", audience.CountEligible(), day)
		}
		s.Logf("%+v", s.day())
		if replicas := s.kubectl("get", "deployment/quickstart-send", "-o",
			"jsonpath={.spec.replicas}"); replicas != "2" {
			s.Errorf("the send role was scaled to 2, and has %s replicas", replicas)
		}
	})
	s.check("a reader unsubscribes", unsubscribe)
	s.step("deleting leaves the volume, and creating finds the ledger", func(s *site) { recreate(s, first) })
	s.check("an older copy of the broker mails nobody again", func(s *site) { restore(s, backup) })
	s.check("resend", resend)

	s.step("uninstall", func(s *site) {
		s.pipe(first.quickstart, "delete", "-f", "-")
		s.in(operatorNamespace).pipe(first.install, "delete", "-f", "-")
		if left := s.kubectl("get", "crd,clusterrole,clusterrolebinding,namespace", "-o",
			"name"); strings.Contains(left, "daybreak") {
			s.Errorf("something is left among:\n%s", left)
		}
	})
}

func deleteWorkers(s *site) {
	s.kubectl("delete", "pods", ownedPods+",app.kubernetes.io/component in (shard,generate,send)")
}

func deleteOperator(s *site) {
	s.in(operatorNamespace).kubectl("delete", "pods", "--all")
	sent := s.day().Sent
	s.until("its successor writes the status", func() bool { return s.day().Sent > sent })
}

func stopOperator(s *site) {
	s.scaleOperatorToZero()
	s.awaitMoreMail()
	s.in(operatorNamespace).kubectl("scale", operator, "--replicas=1")
}

func (s *site) scaleOperatorToZero() {
	system := s.in(operatorNamespace)
	system.kubectl("scale", operator, "--replicas=0")
	system.wait("--for=delete", "pods", "--selector=app.kubernetes.io/component=operator")
}

func deleteBroker(s *site) { s.kubectl("delete", "pod/quickstart-nats-0") }

func scaleAndDrift(s *site) {
	s.kubectl("scale", "deployment/quickstart-send", "--replicas=2")
	s.kubectl("delete", "service/quickstart-feedback")
	s.wait("--for=create", "service/quickstart-feedback")
	s.rolledOut("deployment/quickstart-send")
}

// rotateKey returns once the provider refuses the old key, so any later mail was sent with the new.
func rotateKey(s *site) {
	before := s.kubectl("get", "pods", ownedPods+",app.kubernetes.io/component=send", "-o", "name")
	s.apply(s.kubectl("create", "secret", "generic", "sendgrid", "--from-literal=apiKey=SG.rotated", "--dry-run=client",
		"-o", "yaml"))
	s.until("the provider refuses the old key", func() bool {
		code, _ := s.request(http.MethodPost, s.inbox+"/v3/mail/send", "{}", "Authorization", "Bearer SG.sample")
		return code == http.StatusUnauthorized
	})
	s.awaitMoreMail()
	if after := s.kubectl("get", "pods", ownedPods+",app.kubernetes.io/component=send", "-o", "name"); after != before {
		s.Errorf("the senders were replaced: %q became %q", before, after)
	}
}

func upgrade(s *site) {
	brokerUID := func() string { return s.kubectl("get", "pod/quickstart-nats-0", "-o", "jsonpath={.metadata.uid}") }
	before := brokerUID()
	s.in(operatorNamespace).apply(s.dist(secondImage).install)
	s.in(operatorNamespace).rolledOut(operator)
	s.until("every worker runs the new image", func() bool {
		images := s.kubectl("get", "pods", ownedPods+",app.kubernetes.io/component!=nats", "-o",
			"jsonpath={..spec.containers[0].image}")
		return slices.Equal(slices.Compact(strings.Fields(images)), []string{secondImage})
	})
	if brokerUID() != before {
		s.Error("the upgrade restarted the broker")
	}
}

func recreate(s *site, from dist) {
	before := s.status()
	s.kubectl("delete", campaign)
	kinds := "all,configmaps,secrets,networkpolicies,persistentvolumeclaims,controllerrevisions"
	s.until("only the volume is left", func() bool {
		return s.kubectl("get", kinds, ownedPods, "-o", "name") == "persistentvolumeclaim/quickstart-nats\n"
	})

	s.apply(strings.Replace(from.quickstart, "SG.sample", "SG.rotated", 1))
	s.wait("--for=condition=Ready", campaign)
	s.awaitReason(v1alpha1.ConditionDelivering, "Complete")
	if after := s.status(); after.Ledger.Identity != before.Ledger.Identity ||
		after.Days[0].Sent != before.Days[0].Sent {
		s.Errorf("the ledger was %+v with %+v, and is %+v with %+v", before.Ledger, before.Days, after.Ledger,
			after.Days)
	}
	s.expectOneMailEach()
}
