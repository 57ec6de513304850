package formula

import "testing"

// Any text is refused or evaluates, and gives the same answer each time.
func FuzzFormula(f *testing.F) {
	for _, seed := range []string{`id % 10 == 5 && state in ["done"]`, `round(price * 3, 2)`, `(note ?? name) + left(name, -1)`, `at < "2024-03-01"`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if filter, err := Filter(source, table); err == nil {
			first, _ := filter(row)
			if second, _ := filter(row); first != second {
				t.Errorf("%s is %v and then %v", source, first, second)
			}
		}
		for i := range table.Columns {
			if value, err := Value(source, table, &table.Columns[i]); err == nil {
				if v, err := value(row); err == nil && v == nil && !table.Columns[i].Nullable {
					t.Errorf("%s puts NULL into %s", source, table.Columns[i].Name)
				}
			}
		}
	})
}
