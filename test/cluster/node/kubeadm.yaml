# kubeadm only writes the certificates and the kubeconfig files.
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.34.3 # Otherwise it asks the internet.
certificatesDir: /var/lib/kubernetes/pki
encryptionAlgorithm: ECDSA-P256
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint:
  advertiseAddress: 192.168.77.1
