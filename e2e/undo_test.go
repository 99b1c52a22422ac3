package e2e_test

import (
	"regexp"
	"strings"
	"testing"
)

// picture returns every file of a project with its mode and bytes, its refs, and its index.
func (w *world) picture() string {
	return w.user(`find . -name .git -prune -o -type l -printf '%p %l\n' -o -type f -printf '%p %m ' -exec cksum {} \; | sort
		git branch -v; git stash list; git ls-files -s`)
}

// opaque has the agent run a script of which the hook can tell nothing.
func (s *session) opaque(script string) string {
	s.Helper()
	s.write(".git/script", script)
	return s.runs("sh .git/script")
}

func callIn(text string) string { return regexp.MustCompile(`undo (c\d+)`).FindStringSubmatch(text)[1] }

func TestUndoPutsBackWhatAScriptDestroyed(t *testing.T) {
	for name, script := range map[string]string{
		"it cleans all":               "git checkout .; git clean -fdxq -e node_modules; exit 1",
		"it changes committed files":  "rm .gitignore notes; date > tax",
		"it swaps files and folders":  "rm -r drafts notes; date > drafts; mkdir notes; date > notes/a",
		"it changes links and modes":  "rm notes; ln -s tax notes; chmod 644 .env; chmod +x tax",
		"it puts a link for a folder": "mv drafts moved; ln -s moved drafts; rm notes",
		"it drops refs":               "git branch -D trial; git stash drop; rm notes",
		"its names are odd":           "mv drafts/one \"$(printf 'a\\n\\377 b')\"; : > notes",
	} {
		t.Run(name, func(t *testing.T) {
			w := newProject(t)
			s, before := w.session("claude", "1"), w.picture()
			call := callIn(s.opaque(script))
			s.runs("make --version")
			after := w.picture()
			w.contains(w.run("undo", "--dry-run"), "would restore")
			if w.picture() != after {
				t.Fatal("a dry run changed something")
			}
			undo := callIn(w.run("undo"))
			if got := w.picture(); got != before {
				t.Fatalf("after the undo there is\n%s\nand before the call there was\n%s", got, before)
			}
			w.recorded(`{"kind":"compensation","related":"` + call + `","result":"acknowledged"}`)
			w.contains(w.exits(1, "undo"), "takes back the last undo")
			w.run("undo", undo)
			w.recorded(`{"kind":"compensation","related":"` + undo + `","result":"acknowledged"}`)
			if got := w.picture(); got != after && name != "it drops refs" {
				t.Fatalf("after the redo there is\n%s\nand after the call there was\n%s", got, after)
			}
			w.run("undo")
			w.contains(w.picture(), before)
		})
	}
}

func TestUndoSparesLaterWorkUnlessForced(t *testing.T) {
	w := newProject(t)
	s := w.session("claude", "1")
	call := callIn(s.opaque("date > notes; rm .env"))
	w.write("notes", "later work")
	w.run("halt")
	w.contains(w.exits(1, "undo"), "halted")
	w.run("resume")
	w.contains(w.exits(1, "undo"), "left notes: it has changed since")
	if w.file("notes") != "later work" || w.file(".env") == "" {
		t.Fatal(w.picture())
	}
	forced := callIn(w.run("undo", call, "--force"))
	w.contains(w.file("notes"), "note 100")
	w.run("undo", forced)
	w.contains(w.file("notes"), "later work")
}

func TestUndoNeverRemovesTheOnlyCopyOfAFile(t *testing.T) {
	w := newProject(t)
	s := w.session("claude", "1")
	w.user("truncate -s 40M large")
	s.opaque("mv large larger; mv node_modules/a kept")
	w.contains(w.exits(1, "undo"), "left kept: it may hold the only copy")
	w.contains(w.exits(1, "undo", "--force"), "left larger: no copy can be kept")
	w.user("test -s larger")
}

func TestUndoGoesBackCallByCall(t *testing.T) {
	w := newProject(t)
	s, other, before := w.session("claude", "1"), w.session("claude", "2"), w.picture()
	s.reads("tax")
	s.leaves("Edit", `{"file_path":"tax","old_string":"tax","new_string":"vat"}`, "tax", "vat\n")
	other.admitted("Bash", shellCommand("make")) // it runs meanwhile, and changes nothing
	s.leaves("Write", `{"file_path":"tax","content":"duty"}`, "tax", "duty")
	other.report()
	s.admitted("Bash", shellCommand("./wipe"))
	w.user("rm notes")
	s.send(0, "Stop", "") // it was never reported
	s.does("Bash", `{"command":"./wipe","run_in_background":true}`)
	w.user("rm .env")
	s.send(0, "Stop", "")
	for _, want := range []string{".env", "notes", "Write", "Edit"} {
		w.contains(w.run("undo"), want)
	}
	w.contains(w.picture(), before)
}

func TestOnlyALossIsToldToTheAgent(t *testing.T) {
	s := newProject(t).session("claude", "1")
	if said := s.runs("gzip drafts/one; mv .env node_modules/"); said != "" {
		t.Error(said)
	}
	for _, harmless := range []string{
		"echo more >> notes", "mv notes moved", "sed -i 's/ /  /' cart", "rm -r node_modules tax", "git stash -u",
	} {
		if said := s.opaque(harmless); said != "" {
			t.Errorf("after %s: %s", harmless, said)
		}
	}
}

func TestImagesAreEncryptedBoundedAndErasable(t *testing.T) {
	w := newProject(t)
	s, images := w.session("claude", "1"), w.ledger[1]+"/images"
	w.user("echo large.db >> .gitignore; head -c 2000000 /dev/urandom > large.db")
	said := s.opaque("rm .env large.db notes")
	w.contains(said, "No copy was kept of large.db")
	w.contains(w.run("explain", callIn(said)), "large.db (git ignores it, and it is larger than 1 MiB)")
	w.user("! grep -rq -e hidden-value -e 'note 100' -e large.db " + w.ledger[1])
	w.contains(w.exits(1, "undo", "--dry-run"), "left large.db: no copy was kept")

	s.runs("echo a > other")
	w.exits(1, "ledger", "erase", "--record", "file:"+w.path(".env"), "--note", "asked") // no call had named it
	if plan := w.exits(1, "undo", callIn(said), "--dry-run"); strings.Contains(plan, ".env") || !strings.Contains(plan, "notes") {
		t.Error(plan)
	}
	w.run("ledger", "erase", "--call", callIn(said), "--note", "asked")
	w.contains(w.exits(1, "undo", callIn(said)), "no file of which a copy is kept")
	if left := w.user("ls " + images + "/objects"); left != "" {
		t.Error("these copies are left:", left)
	}
	w.contains(w.run("undo"), "removed other")
}
