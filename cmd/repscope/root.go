package main

import (
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// Help lists commands in the order in which one meets them. Cobra has only a
// global for that.
func init() { cobra.EnableCommandSorting = false }

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "repscope",
		Short: "Record a multiplayer match and find out why a client saw what it saw",
		Long: `Repscope records a multiplayer match and finds out why a client saw what it saw.

Exit codes: 0 fine; 1 the doctor found an error or a budget was exceeded;
2 the command failed or the recording is damaged.`,
		Example: `  repscope demo
  repscope import -o match.rscope server.log
  repscope doctor match.rscope
  repscope bandwidth match.rscope --by prop`,
		Version:                    version(),
		SilenceErrors:              true,
		SilenceUsage:               true,
		SuggestionsMinimumDistance: 2,
		Args:                       unknownCommand,
		RunE:                       func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages ", ".FlagUsagesWrapped 80 "))
	addCommands(root)
	return root
}

func addGroup(root *cobra.Command, title string, commands []*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

// unknownCommand replaces cobra's message, which takes several lines.
func unknownCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if near := root.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("unknown command %q; did you mean %s?", args[0], strings.Join(near, " or "))
	}
	return fmt.Errorf("unknown command %q; see 'repscope --help'", args[0])
}

// needArgs accepts exactly n arguments, and otherwise quotes the usage line.
func needArgs(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < n:
			return fmt.Errorf("missing argument; usage: %s", cmd.UseLine())
		case len(args) > n:
			return fmt.Errorf("unexpected argument %q; usage: %s", args[n], cmd.UseLine())
		}
		return nil
	}
}

// completeWith makes shells offer these words for a flag that cmd already has.
func completeWith(cmd *cobra.Command, flag string, words ...string) {
	// This fails only for a flag that is missing or already has completions.
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

// warn prints one escaped line on stderr.
func warn(cmd *cobra.Command, format string, args ...any) {
	say(cmd.ErrOrStderr(), fmt.Sprintf(format, args...))
}

// version is the module's version, which Go derives from the tag or commit.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
