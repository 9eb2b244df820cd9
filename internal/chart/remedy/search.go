package remedy

import (
	"cmp"
	"context"
	"errors"
	"slices"
)

// search looks for the settings that leave the fewest unwanted fields.
type search struct {
	*lab
	// first is the trial without settings, and best the best so far.
	first, best *trial
	gaveUp      bool
}

// run returns a remedy without settings if it finds none.
func (s *search) run(ctx context.Context) (Remedy, error) {
	values, err := s.values(ctx)
	if err != nil {
		return Remedy{}, err
	}
	s.first, err = s.lab.run(ctx, nil)
	if err != nil {
		return Remedy{}, withoutValues(ctx, err)
	}
	s.best = s.first
	if err := s.tryMoves(ctx, s.nearestFirst(listMoves(values, s.opts.ReleaseName))); err != nil {
		return Remedy{}, err
	}
	// To get a value out of some fields is no help to a user who cannot give it at all.
	if s.varied != nil && len(s.best.unwanted) > 0 {
		return Remedy{}, nil
	}
	if err := s.dropNeedless(ctx); err != nil {
		return Remedy{}, err
	}
	if err := s.keepLiveNames(ctx); err != nil {
		return Remedy{}, err
	}
	return s.best.remedy(s.first), nil
}

// nearestFirst puts the moves first that stand next to the varied value, and removes those that would overwrite it.
func (s *search) nearestFirst(moves []move) []move {
	if s.varied == nil {
		return moves
	}
	moves = slices.DeleteFunc(moves, func(m move) bool {
		return slices.ContainsFunc(m, func(setting Setting) bool { return overlap(setting.Path, s.varied) })
	})
	slices.SortStableFunc(moves, func(a, b move) int {
		return cmp.Compare(sharedLength(b[0].Path, s.varied), sharedLength(a[0].Path, s.varied))
	})
	return moves
}

// overlap reports whether two paths are the same, or one leads through the other.
func overlap(a, b []string) bool { return sharedLength(a, b) == min(len(a), len(b)) }

// tryMoves goes round the moves until none has helped since its last turn, for one move can clear the way for another.
func (s *search) tryMoves(ctx context.Context, moves []move) error {
	fruitless := 0
	for i := 0; fruitless < len(moves) && len(s.best.unwanted) > 0; i++ {
		fruitless++
		settings := extended(s.best.settings, moves[i%len(moves)])
		if len(settings) == len(s.best.settings) {
			continue
		}
		if s.trialsLeft <= 0 {
			s.gaveUp = true
			return nil
		}
		s.trialsLeft--
		helped, err := s.adopt(ctx, settings, len(s.best.unwanted)-1)
		if err != nil {
			return err
		}
		if helped {
			fruitless = 0
		}
	}
	return nil
}

// extended returns the settings with those of a move that they leave room for.
func extended(settings []Setting, m move) []Setting {
	all := slices.Clone(settings)
	for _, added := range m {
		if !slices.ContainsFunc(all, func(present Setting) bool { return overlap(present.Path, added.Path) }) {
			all = append(all, added)
		}
	}
	return all
}

// adopt makes the settings the best so far, if they leave at most that many unwanted fields and do no harm.
func (s *search) adopt(ctx context.Context, settings []Setting, atMost int) (bool, error) {
	t, err := s.lab.run(ctx, settings)
	if err != nil {
		// That the chart refuses a guess is only to be expected.
		err = withoutValues(ctx, err)
		if errors.Is(err, ErrNoRender) {
			return false, nil
		}
		return false, err
	}
	if len(t.unwanted) > atMost {
		return false, nil
	}
	if mended, differs := s.withoutUnreadNames(t); differs {
		return s.adopt(ctx, mended, atMost)
	}
	if !t.remedy(s.first).suppliesSecrets() || t.doesHarm(s.first) {
		return false, nil
	}
	copies, err := s.copiesByLookup(ctx, t, s.first)
	if err != nil || copies {
		return false, err
	}
	s.best = t
	return true, nil
}

// withoutUnreadNames returns the settings of a trial but for the names to which nothing refers, and whether there
// were any. If one such name has made one unread Secret go, it stays, and takes the name of that Secret.
func (s *search) withoutUnreadNames(t *trial) (mended []Setting, differs bool) {
	var unread []Setting
	for _, setting := range t.settings {
		if t.hasUnreadName(setting, s.first) {
			unread = append(unread, setting)
		} else {
			mended = append(mended, setting)
		}
	}
	gone := t.goneUnread(s.best)
	if len(unread) == 1 && len(gone) == 1 && unread[0].Value != gone[0].Name {
		renamed := unread[0]
		renamed.Value = gone[0].Name
		mended = append(mended, renamed)
	}
	return mended, len(unread) > 0
}

// dropNeedless removes each setting that the others do as well without.
func (s *search) dropNeedless(ctx context.Context) error {
	for _, setting := range slices.Backward(s.best.settings) {
		others := slices.DeleteFunc(slices.Clone(s.best.settings),
			func(other Setting) bool { return slices.Equal(other.Path, setting.Path) })
		if len(others) == 0 {
			continue
		}
		if _, err := s.adopt(ctx, others, len(s.best.unwanted)); err != nil {
			return err
		}
	}
	return nil
}

// keepLiveNames names each Secret after the one that it replaces, if the chart
// no longer renders that and it has the keys. A running release can then keep the Secret that it has.
func (s *search) keepLiveNames(ctx context.Context) error {
	taken := map[string]bool{}
	for _, secret := range s.best.remedy(s.first).Secrets {
		if len(secret.Replaces) != 1 || taken[secret.Replaces[0]] {
			continue
		}
		live := secretKey(secret.Namespace, secret.Replaces[0])
		liveKeys := keysOf(s.first.object(live))
		lacksKey := slices.ContainsFunc(secret.Keys, func(key string) bool { return !slices.Contains(liveKeys, key) })
		if lacksKey || s.best.object(live) != nil || s.first.hasUnwantedName(live) || live.Name == secret.Name {
			continue
		}
		renamed := slices.Clone(s.best.settings)
		for i := range renamed {
			if renamed[i].NamesSecret && renamed[i].Value == secret.Name {
				renamed[i].Value = live.Name
			}
		}
		worked, err := s.adopt(ctx, renamed, len(s.best.unwanted))
		if err != nil {
			return err
		}
		taken[live.Name] = worked
	}
	return nil
}
