package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"daybreak.email/daybreak/api/v1alpha1"
	"daybreak.email/daybreak/config/crd"
)

// startOperator applies the campaign to a new API server, and then times the real
// operator from its start until the status, which was empty, has the day's counts.
func (c *cluster) startOperator(ctx context.Context, l *lab, want v1alpha1.Day) error {
	apiServer, apiErr := exec.LookPath("kube-apiserver")
	etcd, etcdErr := exec.LookPath("etcd")
	definition, kubeconfig := filepath.Join(c.dir, "crd.yaml"), filepath.Join(c.dir, "kubeconfig")
	if err := errors.Join(apiErr, etcdErr, os.WriteFile(definition, []byte(crd.DigestCampaign), 0o600)); err != nil {
		return err
	}
	env := &envtest.Environment{
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: 2 * time.Minute,
		ControlPlaneStopTimeout:  time.Minute,
		ControlPlane: envtest.ControlPlane{
			APIServer: &envtest.APIServer{Path: apiServer}, Etcd: &envtest.Etcd{Path: etcd},
		},
		CRDInstallOptions: envtest.CRDInstallOptions{Paths: []string{definition}, MaxTime: time.Minute},
	}
	ctrllog.SetLogger(logr.Discard())
	config, err := env.Start()
	defer func() { _ = env.Stop() }() // The measurement stands.
	if err != nil {
		return err
	}
	types := runtime.NewScheme()
	if err := errors.Join(v1alpha1.AddToScheme(types), os.WriteFile(kubeconfig, env.KubeConfig, 0o600)); err != nil {
		return err
	}
	api, err := client.New(config, client.Options{Scheme: types})
	if err != nil {
		return err
	}
	apply := exec.CommandContext(ctx, "kubectl", "--kubeconfig", kubeconfig, "--cache-dir", c.dir, "apply", "-f",
		c.manifest)
	if output, err := apply.CombinedOutput(); err != nil {
		return fmt.Errorf("kubectl apply: %w: %s", err, bytes.TrimSpace(output))
	}

	cmd := exec.CommandContext(ctx, l.daybreak, "operator", "--worker-image=daybreak:bench",
		"--operator-namespace=default", "--metrics-address=0", "--probe-address=0")
	cmd.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig)
	p, err := start(cmd)
	if err != nil {
		return err
	}
	defer p.kill()
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	var dc v1alpha1.DigestCampaign
	err = p.Until(ctx, func() bool {
		return api.Get(ctx, client.ObjectKey{Namespace: "default", Name: c.Campaign().Name}, &dc) == nil &&
			total(dc.Status.Days).Sent == want.Sent
	})
	if err != nil {
		return fmt.Errorf("waiting for the operator: %w; the status is %+v", err, dc.Status)
	}
	took := time.Since(p.started)
	if err := p.Until(ctx, func() bool { return time.Since(p.started) > took+l.idleFor }); err != nil {
		return err
	}
	l.report.line("a new operator", "the day's counts after %.1f s, %s", took.Seconds(), megabytes(p.peak.Load()))
	return c.verify(dc.Status.Days)
}
