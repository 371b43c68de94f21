package localchart

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"mizzen.dev/mizzen/hack/localcluster"
)

// Command prepares a program as the pod of a Deployment would run it: with its arguments, with the files of its Secrets and
// ConfigMaps, and as its service account. The caller must add the arguments that move the program's listeners to loopback.
func (r *Release) Command(ctx context.Context, deployment, program string) (cmd *exec.Cmd, kubeconfig string, err error) {
	found, err := r.api.AppsV1().Deployments(Namespace).Get(ctx, deployment, metav1.GetOptions{})
	if err != nil {
		return nil, "", err
	}
	pod := found.Spec.Template.Spec
	kubeconfig, err = r.cluster.KubeconfigOf(ctx, Namespace, pod.ServiceAccountName)
	if err != nil {
		return nil, "", err
	}
	args := pod.Containers[0].Args
	for _, mount := range pod.Containers[0].VolumeMounts {
		volume := pod.Volumes[slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]
		folder := r.path("volumes", deployment, volume.Name)
		// Like a kubelet, this waits for a Secret that another program has yet to make.
		if err := localcluster.Await(ctx, "the volume "+volume.Name, func(ctx context.Context) error { return r.mount(ctx, volume, folder) }); err != nil {
			return nil, "", err
		}
		for i, arg := range args {
			args[i] = strings.Replace(arg, "="+mount.MountPath, "="+folder, 1)
		}
	}
	cmd = r.cluster.Command(program, args...)
	cmd.Env = append(cmd.Env, "KUBECONFIG="+kubeconfig)
	return cmd, kubeconfig, nil
}

func (r *Release) mount(ctx context.Context, volume corev1.Volume, folder string) error {
	files := map[string][]byte{}
	switch {
	case volume.Secret != nil:
		secret, err := r.api.CoreV1().Secrets(Namespace).Get(ctx, volume.Secret.SecretName, metav1.GetOptions{})
		if err != nil {
			return err
		}
		files = secret.Data
	case volume.ConfigMap != nil:
		configMap, err := r.api.CoreV1().ConfigMaps(Namespace).Get(ctx, volume.ConfigMap.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		for name, text := range configMap.Data {
			files[name] = []byte(text)
		}
	}
	err := os.MkdirAll(folder, 0o700)
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(folder, name), content, 0o600))
	}
	return err
}
