package fields

// Managers is who owns a field, and what is below it.
type Managers struct {
	// Ours is what our field managers hold. Whoever changes or removes a field takes it from them.
	Ours   Owned
	Others Owned
}

// ParseManagers reads the FieldsV1 documents of an object.
func ParseManagers(ours, others [][]byte) (m Managers, err error) {
	m.Ours, err = ParseOwned(ours...)
	if err == nil {
		m.Others, err = ParseOwned(others...)
	}
	return m, err
}

func (m Managers) field(name string) Managers {
	return Managers{m.Ours.field(name), m.Others.field(name)}
}

// isAtomic reports whether the field is owned, and only as a whole.
func (m Managers) isAtomic() bool {
	return (m.Ours != nil || m.Others != nil) && len(m.Ours)+len(m.Others) == 0
}

// managedList is Managers for a list. Its listShape tells the elements apart, whoever owns them.
type managedList struct {
	listShape
	ours, others listShape
}

func (m Managers) list() managedList {
	l := managedList{ours: m.Ours.listShape(), others: m.Others.listShape()}
	l.listShape = l.ours
	if l.ours.isAtomic() {
		l.listShape = l.others
	}
	return l
}

func (l managedList) element(element any) Managers {
	return Managers{l.ours.ownedOf(element), l.others.ownedOf(element)}
}

// counterparts returns for each live element the element of a manifest that has its key, or nil.
func (l managedList) counterparts(manifest, got []any) []any {
	found := make([]any, len(got))
	for i, j := range l.pair(manifest, got) {
		if j >= 0 {
			found[j] = manifest[i]
		}
	}
	return found
}
