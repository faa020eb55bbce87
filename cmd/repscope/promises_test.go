package main

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var promise = flag.Bool("promise", false, "add what is new to testdata/promises.txt")

// A program written against a release works in every later one. The list only
// grows: -promise adds to it, and nothing takes from it.
func TestNothingPromisedDisappears(t *testing.T) {
	const path = "testdata/promises.txt"
	var present []string
	for _, pkg := range []string{"inspector", "recorder", "replay", "replay/event", "server"} {
		present = append(present, exportedNames(t, pkg)...)
	}
	present = append(present, commandsAndFlags(newRootCommand())...)
	present = append(present, reportColumns(t)...)
	promised := strings.FieldsFunc(fileText(t, path), func(r rune) bool { return r == '\n' })
	if *promise {
		promised = slices.Compact(slices.Sorted(slices.Values(append(promised, present...))))
		if err := os.WriteFile(path, []byte(strings.Join(promised, "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, line := range promised {
		if !slices.Contains(present, line) {
			t.Errorf("gone or changed: %s", line)
		}
	}
	for _, line := range present {
		if !slices.Contains(promised, line) {
			t.Errorf("new; if it is meant to last, run this test with -promise: %s", line)
		}
	}
}

func exportedNames(t *testing.T, pkg string) (lines []string) {
	add := func(format string, args ...any) { lines = append(lines, "go "+pkg+" "+fmt.Sprintf(format, args...)) }
	paths, _ := filepath.Glob(filepath.Join("..", "..", pkg, "*.go"))
	for _, path := range slices.DeleteFunc(paths, func(p string) bool { return strings.HasSuffix(p, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		ast.FileExports(file)
		ast.Inspect(file, func(node ast.Node) bool {
			switch n := node.(type) {
			case *ast.FuncDecl:
				if on := typeList(n.Recv); on == "" || ast.IsExported(strings.TrimPrefix(on, "*")) {
					add("func %s(%s) (%s)", strings.TrimPrefix(on+"."+n.Name.Name, "."), typeList(n.Type.Params), typeList(n.Type.Results))
				}
				return false
			case *ast.ValueSpec:
				for _, name := range n.Names {
					add("value %s", name)
				}
				return false
			case *ast.TypeSpec:
				add("type %s", n.Name)
				if s, ok := n.Type.(*ast.StructType); ok {
					for _, field := range s.Fields.List {
						if len(field.Names) == 0 {
							add("field %s.%s", n.Name, types.ExprString(field.Type))
						}
						for _, name := range field.Names {
							add("field %s.%s %s", n.Name, name, types.ExprString(field.Type))
						}
					}
				}
				return false
			}
			return true
		})
	}
	return lines
}

// typeList leaves out parameters' names, which are no part of a promise.
func typeList(fields *ast.FieldList) string {
	var list []string
	for i := 0; fields != nil && i < len(fields.List); i++ {
		field := fields.List[i]
		list = append(list, slices.Repeat([]string{types.ExprString(field.Type)}, max(len(field.Names), 1))...)
	}
	return strings.Join(list, ", ")
}

func commandsAndFlags(root *cobra.Command) (lines []string) {
	for _, cmd := range root.Commands() {
		lines = append(lines, "command "+cmd.Name())
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			lines = append(lines, fmt.Sprintf("flag %s --%s", cmd.Name(), f.Name))
			if f.Shorthand != "" {
				lines = append(lines, fmt.Sprintf("flag %s -%s", cmd.Name(), f.Shorthand))
			}
		})
	}
	return lines
}

func reportColumns(t *testing.T) (lines []string) {
	match := filepath.Join(t.TempDir(), "match.rscope")
	repscope(t, "simulate", "-o", match, "--scenario", "melee", "--duration", "8s", "--fault", "client-heals").ok(t)
	for name, args := range map[string][]string{
		"info": {match}, "actors": {match}, "state": {match}, "rpcs": {match}, "bandwidth": {match}, "freq": {match},
		"doctor": {match}, "diff": {match}, "packets": {match}, "compare": {match, match}, "verify": {damagedFixture(t)},
		"timeline":      {match, "--actor", "Character_c1"},
		"why":           {match, "--client", "c1", "--actor", "Character_c1", "--prop", "Stat/CurrentHp"},
		"diff --at":     {match, "--at", "end", "--all"},
		"packets --seq": {match, "--seq", "9"},
	} {
		command, _, _ := strings.Cut(name, " ")
		for _, row := range repscope(t, append([]string{command, "--format", "json"}, args...)...).rows(t) {
			for column, cell := range row {
				lines = append(lines, "column "+name+" "+column)
				if nested, _ := cell.([]any); len(nested) > 0 && (column == "fates" || column == "peers") {
					for inner := range nested[0].(map[string]any) {
						lines = append(lines, "column "+name+" "+column+"."+inner)
					}
				}
			}
		}
	}
	header, _, _ := strings.Cut(repscope(t, "export", match, "--format", "csv", "-o", "-").ok(t).stdout, "\n")
	for column := range strings.SplitSeq(strings.TrimSpace(header), ",") {
		lines = append(lines, "column export "+column)
	}
	return slices.Compact(slices.Sorted(slices.Values(lines)))
}
