package extensions_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	extensions "mizzen.dev/mizzen/api/extensions/v1alpha1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/store/encryption"
	"mizzen.dev/mizzen/test/testenv"
)

const (
	gardenerKey = "gardener.cloud/operation"
	moved       = "a made db-1 secret-of-a; a let go of db-1; b took up db-1 secret-of-a words"
)

func (s *fleetScene) waitState(what string, holds func(extensions.ApplicationStateStatus) bool) *extensions.ApplicationState {
	s.Helper()
	state := &extensions.ApplicationState{ObjectMeta: s.meta("shop")}
	env.WaitFor(s, state, what, func() bool { return holds(state.Status) })
	return state
}

// waitSaved waits until the one entry is for that member and has the text, and returns it and its payload.
func (s *fleetScene) waitSaved(on *member, text string) (entry extensions.StateEntry, payload string) {
	s.Helper()
	s.waitState("an entry with "+text, func(status extensions.ApplicationStateStatus) bool {
		secret := &corev1.Secret{}
		if len(status.Entries) != 1 || env.Client.Get(s.Context(), client.ObjectKey{Namespace: s.namespace, Name: status.Entries[0].SecretRef}, secret) != nil {
			return false
		}
		reader, err := gzip.NewReader(bytes.NewReader(s.decrypted(secret, status.Entries[0].StateObject)))
		testenv.Must(s, err)
		plain, err := io.ReadAll(reader)
		testenv.Must(s, err)
		entry, payload = status.Entries[0], string(plain)
		return entry.Cluster == on.name && strings.Contains(payload, text)
	})
	return entry, payload
}

// decrypted opens the saved state of an object on a member, which takes the controller's key.
func (s *fleetScene) decrypted(saved *corev1.Secret, object extensions.StateObject) []byte {
	s.Helper()
	if saved.Data["state.json.gz"] != nil {
		s.Fatal("the state of an object on a member is readable in the Application's namespace")
	}
	key := &corev1.Secret{}
	testenv.Must(s, env.Client.Get(s.Context(), client.ObjectKey{Namespace: testenv.SystemNamespace, Name: encryption.DefaultSecret}, key))
	packed, err := encryption.NewKey(func(context.Context) ([]byte, error) { return key.Data[encryption.SecretEntry], nil }).
		Decrypt(s.Context(), saved, string(saved.Type), s.namespace, "shop", object.Group, object.Kind, object.Namespace, object.Name)
	testenv.Must(s, err)
	return packed
}

func (s *fleetScene) report(on *member, status string, args ...any) {
	s.Helper()
	testenv.Must(s, on.Client.Status().Patch(s.Context(), s.database("orders", ""), client.RawPatch(types.MergePatchType, s.raw("{status: "+status+"}", args...).Raw)))
}

func (s *fleetScene) waitNotSaved(reason string) {
	s.Helper()
	s.waitState(reason, func(status extensions.ApplicationStateStatus) bool {
		return status.Conditions.Get(extensions.ConditionStateSaved).Reason == reason
	})
}

// open runs the shop on the first member, and waits until its state is saved.
func (s *fleetScene) open(state, annotation string) *v1beta1.Application {
	s.Helper()
	s.enrol(s.describe("1s", state))
	s.operate(annotation)
	app := s.run(s.shop(s.a))
	s.waitSaved(s.a, "orders-login")
	return app
}

func (s *fleetScene) waitPhase(phase extensions.MovePhase) {
	s.Helper()
	s.waitState(string(phase), func(status extensions.ApplicationStateStatus) bool {
		return len(status.Moves) == 1 && status.Moves[0].Phase == phase
	})
}

func (s *fleetScene) waitDone(deeds string) {
	s.Helper()
	testenv.Eventually(s, deeds, func() error {
		if s.done() != deeds {
			return errors.New(s.done())
		}
		return nil
	})
}

func TestSavedState(t *testing.T) {
	newScene := twoMembers(t)
	env.StartManager(t, env.Config, slices.Concat(plainFlags, fleetFlags)...)
	together(t, newScene, map[string]func(*fleetScene){
		"it follows the object, at a measured pace": func(s *fleetScene) {
			app := s.open(gardener, gardenerKey)
			first, payload := s.waitSaved(s.a, "db-1")
			s.expect("the payload", payload, `{"state":{"id":"db-1","size":9007199254740993},"resources":[{"name":"login","resourceRef":{"apiVersion":"v1","kind":"Secret","name":"orders-login"}}],`+
				`"objects":[{"apiVersion":"v1","data":{"password":"c2VjcmV0LW9mLWE="},"kind":"Secret","metadata":{"name":"orders-login","namespace":"`+s.namespace+`"},"type":"Opaque"}]}`)
			s.report(s.a, "{state: {id: db-2}, resources: null}")
			second, payload := s.waitSaved(s.a, "db-2")
			s.expect("the dropped reference is kept", strings.Contains(payload, "password"), false)
			s.expect("the pause", second.SavedAt.Sub(first.SavedAt.Time) >= time.Second, true)
			env.WaitGone(s, &corev1.Secret{ObjectMeta: s.meta(first.SecretRef)})

			s.report(s.a, "{state: null}")
			s.waitState("no entry", func(status extensions.ApplicationStateStatus) bool { return len(status.Entries) == 0 })
			s.report(s.a, "{state: {id: db-3}}")
			last, _ := s.waitSaved(s.a, "db-3")
			s.become(app, s.note("shop", "no database"))
			s.waitCondition(app, v1beta1.ConditionDeletionHeld, v1beta1.ReasonUnconfirmed, "it holds data")
			s.waitSaved(s.a, "db-3")
			held := s.database("orders", "")
			s.a.Update(s, held, func() {
				held.SetAnnotations(labels.Merge(held.GetAnnotations(), labels.Set{oam.AnnotationConfirmDeletion: string(held.GetUID())}))
			})
			s.waitState("no entry", func(status extensions.ApplicationStateStatus) bool { return len(status.Entries) == 0 })
			env.WaitGone(s, &corev1.Secret{ObjectMeta: s.meta(last.SecretRef)})
		},
		"what an earlier release saved in plain is encrypted": func(s *fleetScene) {
			s.open(gardener, gardenerKey)
			entry, payload := s.waitSaved(s.a, "db-1")
			saved := &corev1.Secret{ObjectMeta: s.meta(entry.SecretRef)}
			env.WaitFor(s, saved, "the copy", func() bool { return true })
			packed := s.decrypted(saved, entry.StateObject)
			plain := &corev1.Secret{ObjectMeta: s.meta("shop-state-plain"), Type: saved.Type, Data: map[string][]byte{"state.json.gz": packed}}
			plain.OwnerReferences = saved.OwnerReferences
			s.create(plain)
			state := &extensions.ApplicationState{ObjectMeta: s.meta("shop")}
			env.Update(s, state, func() {
				state.Status.Entries[0].SecretRef = plain.Name
				state.Status.Entries[0].Digest = fmt.Sprintf("sha256:%x", sha256.Sum256(append([]byte(plain.UID), packed...)))
			})
			// This wakes the saver, and keeps it from taking a new copy.
			s.report(s.a, "{resources: [{name: any, resourceRef: {apiVersion: v1, kind: Secret, name: missing}}]}")
			env.WaitGone(s, plain)
			_, again := s.waitSaved(s.a, "db-1")
			s.expect("the payload", again, payload)
		},
		"an object with state is not deleted for a new topology alone": func(s *fleetScene) {
			app := s.open(gardener, gardenerKey)
			s.become(app, s.shop(s.b))
			s.waitCondition(app, v1beta1.ConditionDeletionHeld, v1beta1.ReasonUnconfirmed, "it holds data")
			source := s.database("orders", "")
			s.a.WaitFor(s, source, "the source to be kept", func() bool { return source.GetDeletionTimestamp() == nil })
		},
		"it is saved once a registration asks for it": func(s *fleetScene) {
			s.enrol(s.describe("1s", "null"))
			s.operate(gardenerKey)
			s.run(s.shop(s.a))
			s.waitDone("a made db-1 secret-of-a")
			env.Update(s, s.registration, func() { s.registration.Spec = s.describe("1s", gardener).Spec })
			s.waitSaved(s.a, "db-1")
		},
		"an object may be older than its registration": func(s *fleetScene) {
			s.installByHand(s.a)
			s.operate(gardenerKey)
			s.run(s.shop(s.a))
			s.waitDone("a made db-1 secret-of-a")
			s.enrol(s.describe("1s", gardener))
			s.waitSaved(s.a, "db-1")
		},
		"what cannot be saved leaves the old copy": func(s *fleetScene) {
			s.open(gardener, gardenerKey)
			before, _ := s.waitSaved(s.a, "db-1")
			refer := func(kind string, names ...string) {
				var list []string
				for _, name := range names {
					list = append(list, "{name: any, resourceRef: {apiVersion: v1, kind: "+kind+", name: "+name+"}}")
				}
				s.report(s.a, "{resources: [%s]}", strings.Join(list, ", "))
			}
			refer("ServiceAccount", "default")
			s.waitNotSaved(extensions.ReasonNotAllowed)
			refer("Secret", "big", "bigger")
			s.waitNotSaved(extensions.ReasonReferenceNotFound)
			for _, name := range []string{"big", "bigger"} {
				noise := make([]byte, 700<<10)
				_, _ = rand.Read(noise)
				testenv.Must(s, s.a.Client.Create(s.Context(), &corev1.Secret{ObjectMeta: s.meta(name), Data: map[string][]byte{"noise": noise}}))
			}
			s.waitNotSaved(extensions.ReasonStateTooLarge)
			s.waitWarning(extensions.ReasonStateTooLarge)
			after, _ := s.waitSaved(s.a, "db-1")
			s.expect("the entry", after, before)
		},
		"an object that is changing hands, is being deleted or only bears the labels is passed over": func(s *fleetScene) {
			s.open(gardener, gardenerKey)
			s.a.asleep.Store(true)
			orders, forged := s.database("orders", ""), s.database("forged", "postgres")
			s.a.Update(s, orders, func() { annotated(orders, gardenerKey, "restore") })
			s.report(s.a, "{state: {id: half}}")
			forged.SetLabels(data{oam.LabelAppName: "shop", oam.LabelAppNamespace: s.namespace})
			testenv.Must(s, s.a.Client.Create(s.Context(), forged))
			s.a.UpdateStatus(s, forged, func() { forged.Object["status"] = document{"state": "forged"} })
			s.outwait()
			testenv.Must(s, s.a.Client.Delete(s.Context(), orders))
			s.a.Update(s, orders, func() { orders.SetAnnotations(nil) })
			s.outwait()
			s.waitSaved(s.a, "db-1")
		},
	})
}

func TestMovingState(t *testing.T) {
	newScene, flags := twoMembers(t), append(shardFlags(t), fleetFlags...)
	env.StartManager(t, env.Config, append(flags, "--shard-id=second")...)
	env.StartManager(t, env.Config, append(flags, "--schedulable-shards=second")...)
	together(t, newScene, map[string]func(*fleetScene){
		"install, run, move, and the first operator goes": func(s *fleetScene) {
			app := s.open(gardener, gardenerKey)
			s.expect("its shard", app.Labels[oam.LabelShard], "second")
			s.b.asleep.Store(true)
			s.become(app, s.shop(s.b, moving(s.a, s.b, false)))
			s.waitCondition(app, v1beta1.ConditionOperatorsReady, v1beta1.ReasonProgressing, "to restore Database/orders")
			source := s.database("orders", "")
			s.a.Update(s, source, func() { source.Object["spec"] = document{"type": "postgres", "drift": true} })
			s.a.WaitFor(s, source, "the source to be kept", func() bool { return source.GetDeletionTimestamp() == nil })

			s.b.asleep.Store(false)
			s.waitRunning(app)
			s.a.WaitGone(s, source)
			env.WaitGone(s, s.installation(s.a))
			s.expect("the operators", []bool{s.hasOperator(s.a), s.hasOperator(s.b)}, []bool{false, true})
			s.waitDone(moved)
			s.waitSaved(s.b, `"size":9007199254740993`)
			s.waitState("the move to be over", func(status extensions.ApplicationStateStatus) bool { return len(status.Moves) == 0 })

			// The step may stay in the workflow.
			env.Update(s, app, func() { app.Spec.Components = append(app.Spec.Components, s.note("note", "one").Spec.Components...) })
			s.waitRunning(app)
			s.remove(app)
			s.waitDone(moved + "; b destroyed db-1")
		},
		"Mizzen's own annotation, with a source that is neither repaired nor emptied": func(s *fleetScene) {
			app := s.open(strings.Replace(gardener, "Gardener", "Mizzen", 1), "extensions.mizzen.dev/operation")
			s.a.asleep.Store(true)
			s.become(app, s.shop(s.b, moving(s.a, s.b, false)))
			source := s.database("orders", "")
			s.a.WaitFor(s, source, "the request", func() bool { return source.GetAnnotations()["extensions.mizzen.dev/operation"] == "migrate" })
			s.b.asleep.Store(true)
			s.report(s.a, "{state: null, resources: null, lastOperation: {type: Migrate, state: Succeeded}}")
			s.a.Update(s, source, func() { source.SetAnnotations(nil); source.SetFinalizers(nil) })
			s.waitPhase(extensions.MoveRestoring)
			testenv.Must(s, s.a.Client.Delete(s.Context(), source))
			s.a.asleep.Store(false)
			s.poke(app)
			s.b.asleep.Store(false)
			s.waitRunning(app)
			s.a.WaitGone(s, source)
			s.waitDone("a made db-1 secret-of-a; b took up db-1 secret-of-a")
		},
		"without a handshake, the Secrets go ahead": func(s *fleetScene) {
			app := s.open(`{resources: [{kind: Secret, name: "{name}-login"}]}`, gardenerKey)
			s.become(app, s.shop(s.b, moving(s.a, s.b, false)))
			s.waitRunning(app)
			s.until("both operators' deeds", func() bool {
				return strings.Contains(s.done(), "b made db-1 secret-of-a") && strings.Contains(s.done(), "a destroyed db-1")
			})
		},
		"force takes the last copy of a cluster that is lost": func(s *fleetScene) {
			app := s.open(gardener, gardenerKey)
			s.cutOff(s.a)
			s.become(app, s.shop(s.b, moving(s.a, s.b, true)))
			s.waitDone("a made db-1 secret-of-a; b took up db-1 secret-of-a")
			s.waitPhase(extensions.MoveDone)
		},
		"an abandoned source needs force, and a replaced copy is not used": func(s *fleetScene) {
			app := s.open(gardener, gardenerKey)
			entry, _ := s.waitSaved(s.a, "db-1")
			s.createForNow(&corev1.ConfigMap{
				ObjectMeta: metav1.ObjectMeta{Namespace: testenv.SystemNamespace, Name: s.a.name, Labels: data{cluster.LabelAbandoned: "true"}},
				Data:       data{cluster.AbandonedKey: s.a.name, cluster.AbandonedSecretKey: string(s.a.secret.UID)},
			})
			s.remove(s.a.secret)
			env.WaitGone(s, s.installation(s.a))
			s.become(app, s.shop(s.b, moving(s.a, s.b, false)))
			s.waitFailed(app)
			s.expectIn("the cause", app.Status.Workflow.Steps[0].Message, "is abandoned; force: true")

			saved := &corev1.Secret{ObjectMeta: s.meta(entry.SecretRef)}
			env.WaitFor(s, saved, "the copy", func() bool { return true })
			s.remove(saved.DeepCopy())
			saved.UID, saved.ResourceVersion = "", ""
			s.create(saved)
			s.become(app, s.shop(s.b, moving(s.a, s.b, true)))
			s.waitCondition(app, v1beta1.ConditionReady, v1beta1.ReasonProgressing, "is not this Application's saved state")
		},
		"a run that fails after its move is not rolled back": func(s *fleetScene) {
			app := s.open(gardener, gardenerKey)
			doomed := s.shop(s.b, moving(s.a, s.b, false))
			rest := s.appOf("shop", `policies: [{name: careful, type: release, properties: {rollback: true}}], workflow: {steps: [{name: end, type: suspend, timeout: 1s}]}`).Spec
			doomed.Spec.Policies, doomed.Spec.Workflow.Steps = append(doomed.Spec.Policies, rest.Policies...), append(doomed.Spec.Workflow.Steps, rest.Workflow.Steps...)
			s.become(app, doomed)
			s.waitCondition(app, v1beta1.ConditionRolledBack, v1beta1.ReasonStateMoved, "a rollback would lose it")
			s.become(app, s.shop(s.b))
			s.waitRunning(app)
			s.a.WaitGone(s, s.database("orders", ""))
			s.waitDone(moved)
		},
		"a move that no step completes deletes nothing, and can be called off": func(s *fleetScene) {
			app := s.open(gardener, gardenerKey)
			halfway := s.shop(s.b, moving(s.a, s.b, false))
			halfway.Spec.Workflow.Steps = halfway.Spec.Workflow.Steps[:1]
			s.become(app, halfway)
			s.waitCondition(app, v1beta1.ConditionReady, v1beta1.ReasonDeleting, "no step has delivered it there")
			s.become(app, s.shop(s.a))
			s.waitRunning(app)
			s.waitDone("a made db-1 secret-of-a; a let go of db-1; a took up db-1 secret-of-a words")
		},
		"nothing on the target is overwritten": func(s *fleetScene) {
			app := s.open(gardener, gardenerKey)
			theirs := &corev1.Secret{ObjectMeta: s.meta("orders-login"), StringData: data{"password": "theirs"}}
			testenv.Must(s, s.b.Client.Create(s.Context(), theirs))
			s.become(app, s.shop(s.b, moving(s.a, s.b, false)))
			s.waitCondition(app, v1beta1.ConditionOperatorsReady, v1beta1.ReasonProgressing, "exists with other content")
			testenv.Must(s, s.b.Client.Delete(s.Context(), theirs))
			s.poke(app)
			s.waitRunning(app)
			s.a.WaitGone(s, s.database("orders", ""))
			s.waitDone(moved)

			s.a.asleep.Store(true)
			testenv.Must(s, s.a.Client.Create(s.Context(), s.database("orders", "mysql")))
			s.become(app, s.shop(s.a, moving(s.b, s.a, false)))
			s.waitFailed(app)
			s.expectIn("the cause", app.Status.Workflow.Steps[0].Message, "exists on cluster "+s.a.name)
			s.expect("the deeds", s.done(), moved)
		},
	})
}

func TestKilledAtEachStepOfAMove(t *testing.T) {
	s, flags := twoMembers(t)(t), slices.Concat(plainFlags, fleetFlags)
	manager := env.StartManager(t, env.Config, flags...)
	app := s.open(gardener, gardenerKey)
	manager.Kill()

	k := newKiller(t, s.namespace)
	k.flags = flags
	k.guard(s.a.proxy)
	k.guard(s.b.proxy)
	// The step has been waiting for another component before it comes to the object.
	next := s.shop(s.b, moving(s.a, s.b, false))
	next.Spec.Components[0].DependsOn = []string{"first"}
	next.Spec.Components = append(next.Spec.Components, s.note("first", "one").Spec.Components...)
	s.become(app, next)
	k.drive("the move", func(string) bool {
		source := s.database("orders", "")
		return apierrors.IsNotFound(s.a.Client.Get(t.Context(), client.ObjectKeyFromObject(source), source))
	})
	s.waitDone(moved)
	for _, phase := range []string{"Migrating", "Saved", "Preparing", "Restoring", "Done"} {
		s.expect("a kill before "+phase, k.hasMet(s.namespace, `applicationstates/`, `"`+phase+`"`), true)
	}
}
