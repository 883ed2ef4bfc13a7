apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication:
  x509:
    clientCAFile: /var/lib/kubernetes/pki/ca.crt
clusterDomain: cluster.local
clusterDNS: [192.168.77.1]
resolvConf: ""
volumePluginDir: /var/lib/kubernetes/plugins
# A changed Secret reaches its Pods this soon, in place of a minute.
syncFrequency: 15s
# The host's swap and disk are not this node's business, and a collected image could not be pulled again.
failSwapOn: false
imageGCHighThresholdPercent: 100
evictionHard:
  nodefs.available: 0%
