package delivery_test

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/test/testenv"
)

// terraformStandIn is a kind of the Terraform controller's, without its schema. The tests write its status.
type terraformStandIn struct{ kind, version string }

var (
	standInConfiguration = terraformStandIn{"Configuration", "v1beta2"}
	standInProvider      = terraformStandIn{"Provider", "v1beta1"}
)

func (k terraformStandIn) install(s *scene) {
	s.Helper()
	s.must(client.IgnoreAlreadyExists(env.Client.Create(s.Context(), testenv.Objects(s, fmt.Sprintf(
		`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[2]ss.terraform.core.oam.dev}, spec: {
		group: terraform.core.oam.dev, scope: Namespaced, names: {kind: %[1]s, plural: %[2]ss}, versions: [{name: %[3]s, served: true, storage: true,
		subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`,
		k.kind, strings.ToLower(k.kind), k.version))[0])))
	testenv.Eventually(s, "the kind to be served", func() error {
		probe := k.object(s, "probe")
		return client.IgnoreNotFound(env.Client.Get(s.Context(), client.ObjectKeyFromObject(probe), probe))
	})
}

func (k terraformStandIn) object(s *scene, name string) *unstructured.Unstructured {
	return testenv.Objects(s, fmt.Sprintf("{apiVersion: terraform.core.oam.dev/%s, kind: %s, metadata: {name: %s, namespace: %s}}", k.version, k.kind, name, s.namespace))[0]
}

// report waits for the object, gives it a status, and returns its spec.
func (k terraformStandIn) report(s *scene, name, status string) string {
	s.Helper()
	object := k.object(s, name)
	env.WaitFor(s, object, k.kind+" "+name, func() bool { return true })
	s.must(env.Client.Status().Patch(s.Context(), object, mergePatch(`{"status":`+status+`}`)))
	return s.json(object.Object["spec"])
}

const (
	terraformAvailable = `{"observedGeneration":1,"apply":{"state":"Available"}}`

	providerTemplate = `template: {
	parameter: {name: string, AWS_ACCESS_KEY_ID: string, AWS_SECRET_ACCESS_KEY: string, AWS_DEFAULT_REGION: string, AWS_SESSION_TOKEN: string}
	output: {apiVersion: "v1", kind: "Secret", stringData: login: parameter.AWS_ACCESS_KEY_ID + ":" + parameter.AWS_SECRET_ACCESS_KEY}
	outputs: provider: {apiVersion: "terraform.core.oam.dev/v1beta1", kind: "Provider", metadata: name: parameter.name, spec: region: parameter.AWS_DEFAULT_REGION}
}`
)

func TestBuiltInStepsOfTerraform(t *testing.T) {
	s := newStoppedScene(t)
	standInConfiguration.install(s)
	standInProvider.install(s)
	s.start()
	s.run("apply-terraform-config", func(s *scene) {
		app := s.submitSteps(nil, `{name: text, type: apply-terraform-config, properties: {source: {hcl: "x = 1"}, variable: {size: 9007199254740993}}}`,
			`{name: git, type: apply-terraform-config, properties: {source: {path: bucket}, region: north, providerRef: {name: aws}, deleteResource: false}}`)
		standInConfiguration.report(s, "app-text", `{"observedGeneration":1,"apply":{"state":"ProvisioningAndChecking"}}`)
		s.waitMessage(app, "app-text is ProvisioningAndChecking")
		s.equal("with text", `{"deleteResource":true,"forceDelete":false,"hcl":"x = 1","variable":{"size":9007199254740993}}`,
			standInConfiguration.report(s, "app-text", terraformAvailable))
		s.equal("from Git", `{"deleteResource":false,"forceDelete":false,"path":"bucket","providerRef":{"name":"aws","namespace":"`+s.namespace+
			`"},"region":"north","remote":"https://github.com/kubevela-contrib/terraform-modules.git","variable":{}}`,
			standInConfiguration.report(s, "app-git", terraformAvailable))
		s.waitRunning(app)
	})
	s.run("apply-terraform-provider", func(s *scene) {
		template := s.configMap("config-template-terraform-aws")
		template.Namespace, template.Data = "vela-system", map[string]string{"template": providerTemplate}
		s.must(client.IgnoreAlreadyExists(env.Client.Create(s.Context(), template)))
		app := s.submitSteps(nil, `{name: aws, type: apply-terraform-provider, properties: {type: aws, accessKey: id, secretKey: key, region: north}}`,
			`{name: gcp, type: apply-terraform-provider, properties: {type: gcp, region: north}}`)
		s.waitMessage(app, "Waiting for the Provider")
		s.equal("the credentials", "id:key", s.textsOf(s.secret("app-aws"))["login"])
		s.equal("the Provider", `{"region":"north"}`, standInProvider.report(s, "aws-provider", `{"state":"ready"}`))
		s.requireStepFails(app, "gcp needs credentials, project")
	})
	s.run("generate-jdbc-connection", func(s *scene) {
		app := s.submitSteps(nil, `{name: jdbc, type: generate-jdbc-connection, properties: {name: db, namespace: NS}, outputs: [
			{name: url, valueFrom: "env[0].value"}, {name: login, valueFrom: '"\(env[1].value):\(env[2].value)"'}, {name: host, valueFrom: dbHost.$returns.str}]}`,
			exportStep("url", "login", "host"))
		s.waitStep(app, "jdbc", v1beta1.StepRunning)
		s.createAll(secret("db", `stringData: {DB_HOST: db.example.com, DB_PORT: "3306", DB_NAME: shop, DB_USER: me, DB_PASSWORD: open-sesame}`))
		s.waitRunning(app)
		s.requireExported(map[string]string{
			"url": "jdbc://db.example.com:3306/shop?characterEncoding=utf8&useSSL=false", "login": "me:open-sesame", "host": "db.example.com",
		})
		s.requireOnlyInSecrets(app, "open-sesame")
	})
	s.run("deploy-cloud-resource and share-cloud-resource", func(s *scene) {
		s.create(&v1beta1.ComponentDefinition{ObjectMeta: s.meta("database"), Spec: v1beta1.ComponentDefinitionSpec{
			Workload:  v1beta1.WorkloadDescriptor{Type: "configurations.terraform.core.oam.dev"},
			Schematic: &v1beta1.Schematic{Terraform: &v1beta1.TerraformSchematic{Type: "hcl", Configuration: "x = 1"}},
		}})
		production, reports := env.Namespace(s), env.Namespace(s)
		app := withPolicies(s.app("app", component("db", "database", "{writeConnectionSecretToRef: {name: login}}")),
			policyOf("env-binding", fmt.Sprintf("{envs: [{name: live, placement: {namespaceSelector: {name: %s}}}]}", production)))
		s.create(withWorkflow(app, fmt.Sprintf(`steps: [{type: deploy-cloud-resource, properties: {env: live}},
			{type: share-cloud-resource, properties: {env: live, placements: [{namespace: %s}]}}]`, reports)))
		standInConfiguration.report(s, "db-live", terraformAvailable)
		s.createAll(secret("login-live", "stringData: {password: open-sesame}"))
		s.waitRunning(app)
		for _, namespace := range []string{production, reports} {
			login := s.secret("login")
			login.ObjectMeta = metav1.ObjectMeta{Namespace: namespace, Name: login.Name}
			s.equal("the copy", map[string]string{"password": "open-sesame"}, s.textsOf(login))
		}
		s.requireOnlyInSecrets(app, "open-sesame")
	})
}
