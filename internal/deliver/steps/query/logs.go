package query

import (
	"context"
	"fmt"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"mizzen.dev/mizzen/internal/deliver/redact"
	"mizzen.dev/mizzen/internal/deliver/steps/call"
	"mizzen.dev/mizzen/internal/deliver/steps/kube"
	"mizzen.dev/mizzen/internal/deliver/steps/web"
	"mizzen.dev/mizzen/internal/kube/live"
)

const logTimeout = 30 * time.Second

type logs struct {
	access     kube.Access
	replyBytes int64
}

type logParams struct {
	Cluster   kube.Cluster         `json:"cluster"`
	Namespace string               `json:"namespace"`
	Pod       string               `json:"pod"`
	Options   corev1.PodLogOptions `json:"options"`
}

type logResult struct {
	Outputs struct {
		// Logs is base64, since a log need not be UTF-8.
		Logs []byte  `json:"logs,omitzero"`
		Info *period `json:"info,omitempty"`
		Err  string  `json:"err,omitempty"`
	} `json:"outputs"`
}

type period struct {
	From metav1.Time `json:"fromDate"`
	To   metav1.Time `json:"toDate"`
}

func (l logs) collect(ctx context.Context, c *call.Call, p logParams) (result logResult, _ error) {
	if p.Namespace == "" || p.Pod == "" {
		return result, redact.Safe("a log needs a namespace and a pod")
	}
	out := &result.Outputs
	pod, err := kube.GetAs[metav1.PartialObjectMetadata](ctx, l.access.Reader(c), p.Cluster.Ref("v1", "Pod", p.Namespace, p.Pod))
	if err == nil {
		out.Logs, err = l.read(ctx, c, p)
	}
	// A bad request is the answer for a container that has not started, or does not exist.
	if kube.IsAbsent(err) || apierrors.IsNotFound(err) || apierrors.IsBadRequest(err) {
		out.Err = err.Error()
		return result, nil
	}
	if err != nil {
		return result, fmt.Errorf("the log of %s/%s: %w", p.Namespace, p.Pod, err)
	}
	out.Info = &period{From: pod.CreationTimestamp, To: metav1.Now()}
	if since := p.Options.SinceTime; since != nil {
		out.Info.From = *since
	} else if seconds := p.Options.SinceSeconds; seconds != nil {
		out.Info.From = metav1.Unix(out.Info.To.Unix()-*seconds, 0)
	}
	return result, nil
}

func (l logs) read(ctx context.Context, c *call.Call, p logParams) ([]byte, error) {
	ctx, cancel := web.Bounded(c.Client.AsApplication(ctx), logTimeout)
	defer cancel()
	api, err := c.Client.Cluster().DiscoveryOf(live.ClusterName(string(p.Cluster)))
	if err != nil {
		return nil, err
	}
	p.Options.Follow = false
	stream, err := api.RESTClient().Get().AbsPath("/api/v1").
		Namespace(p.Namespace).Resource("pods").Name(p.Pod).SubResource("log").
		SpecificallyVersionedParams(&p.Options, scheme.ParameterCodec, corev1.SchemeGroupVersion).Stream(ctx)
	if err != nil {
		return nil, web.Explain(ctx, err)
	}
	defer stream.Close()
	text, err := io.ReadAll(io.LimitReader(stream, l.replyBytes+1))
	if err != nil {
		return nil, web.Explain(ctx, err)
	}
	if int64(len(text)) > l.replyBytes {
		return nil, web.TooLong(l.replyBytes)
	}
	return text, nil
}
