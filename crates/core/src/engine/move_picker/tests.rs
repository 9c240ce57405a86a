use super::*;
use crate::{
    cpu::Portable,
    engine::{
        attack_maps::AttackMaps,
        history::{HistoryContext, PieceTo},
        nnue::Net,
        policy::{for_each_quiet, for_each_quiet_residual},
    },
    rules::RuleSet,
};

#[test]
fn quiet_moves_are_scored_by_the_weights_that_the_trainer_fits() {
    let (mut rng, history, net) = (
        fastrand::Rng::with_seed(2),
        MoveHistory::new(),
        Net::embedded(),
    );
    let sum = |places: &[usize]| -> i32 {
        places
            .iter()
            .map(|&place| i32::from(net.policy_weights()[place]))
            .sum()
    };
    let (mut position, mut stack) = (Position::start(RuleSet::Lichess), MoveStack::new());
    let (mut earlier, mut last_targets, mut compared) = ([PieceTo::NONE; 3], [None; 2], 0);
    while compared < 5000
        && let Some(played) = rng.choice(position.legal_moves())
    {
        let ordering = OrderingContext {
            position: &position,
            maps: &AttackMaps::new(&position),
            context: HistoryContext::new(&position, earlier),
            policy: net.policy(),
            with_residual: rng.bool(),
        };
        let (mut base, mut residual) = (Vec::new(), Vec::new());
        for_each_quiet(&position, |mv, places| base.push((mv, sum(&places))));
        for_each_quiet_residual(&position, last_targets, |places| {
            residual.push(sum(&places))
        });

        push_drop_checks(Portable, &mut stack, &history, &ordering);
        push_quiets(Portable, &mut stack, &history, &ordering, Quiets::All);
        while let Some((mv, score)) = stack.take_best(0) {
            let index = base.iter().position(|&(quiet, _)| quiet == mv).unwrap();
            let logit = base[index].1 + residual[index] * i32::from(ordering.with_residual);
            let expected = ((logit + params::policy_offset()) * params::policy_weight()) >> 9;
            assert_eq!(
                score,
                expected.clamp(-0x8000, 0x7fff),
                "{mv:?} in {position:?}"
            );
            compared += 1;
        }
        earlier = [PieceTo::new(&position, played), earlier[0], PieceTo::NONE];
        last_targets = [Some(played.to()), last_targets[0]];
        position.make(played);
    }
    assert!(compared > 1000);
}

#[test]
fn every_legal_move_comes_exactly_once_whatever_the_hints() {
    let mut rng = fastrand::Rng::with_seed(1);
    let (mut stack, history, net) = (MoveStack::new(), MoveHistory::new(), Net::embedded());
    for _ in 0..60 {
        let mut position = Position::start(RuleSet::Lichess);
        for _ in 0..150 {
            let mut legal = position.legal_moves();
            let Some(&played) = rng.choice(&legal) else {
                break;
            };
            let mut hint = || {
                if rng.bool() {
                    legal[rng.usize(..legal.len())]
                } else {
                    Move::from_bits(rng.u16(..))
                }
            };
            let mut picker = MovePicker::new(&stack, hint(), hint(), Quiets::NoLosingDrops);
            let context = HistoryContext::new(&position, [PieceTo::NONE; 3]);
            let ordering = OrderingContext {
                position: &position,
                maps: &AttackMaps::new(&position),
                context,
                policy: net.policy(),
                with_residual: rng.bool(),
            };
            let mut picked: Vec<Move> =
                std::iter::from_fn(|| picker.next(Portable, &mut stack, &history, &ordering))
                    .collect();
            assert!(picker.add_losing_drops(&mut stack, &ordering));
            picked.extend(std::iter::from_fn(|| {
                picker.next(Portable, &mut stack, &history, &ordering)
            }));
            picker.finish(&mut stack);
            picked.sort_by_key(|mv| mv.bits());
            legal.sort_by_key(|mv| mv.bits());
            assert_eq!(picked, legal, "{position:?}");
            position.make(played);
        }
    }
}
