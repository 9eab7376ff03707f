// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import "../IUavTask.sol";
import {Fixture} from "./support/Fixture.sol";
import {Signing} from "./support/Signing.sol";
import {vm} from "./support/Vm.sol";

/// @dev The three ways to end a task before its last round: cancel, finish and abandon.
contract CloseTest is Fixture {
    function setUp() public {
        launch(terms(), BUDGET_WEI, FLEET);
        settle(proposal());
    }

    function refuseFinish(bytes memory votes, bytes4 reason) private {
        expect(reason);
        task.finish(votes);
    }

    function assertClosed(Phase phase) private {
        assertPhase(phase);
        vm.assertEq(task.claimable(SPONSOR), BUDGET_WEI - progress().rewardsWei);

        Result memory result = proposal();
        bytes memory signatures = approvals(result);
        expect(IUavTask.WrongPhase.selector);
        task.settle(result, signatures);
        refuseFinish(finishVotes(), IUavTask.WrongPhase.selector);
        vm.warp(block.timestamp + IDLE_S + 1);
        expect(IUavTask.WrongPhase.selector);
        task.abandon();
        expect(IUavTask.WrongPhase.selector);
        start();
    }

    function test_onlyTheSponsorCancelsBeforeTheStart() public {
        create(terms(), BUDGET_WEI);
        enrolRange(0, 2);
        expect(IUavTask.NotSponsor.selector);
        task.cancel();
        vm.warp(block.timestamp + IDLE_S + 1);
        expect(IUavTask.WrongPhase.selector);
        task.abandon();

        vm.prank(SPONSOR);
        task.cancel();
        assertClosed(Phase.Cancelled);
    }

    function test_theSponsorCannotCancelARunningTask() public {
        expect(IUavTask.WrongPhase.selector);
        vm.prank(SPONSOR);
        task.cancel();
    }

    function test_aMajorityFinishesEarly() public {
        bytes memory votes = finishVotes();
        vm.expectEmit();
        emit IUavTask.Closed(Phase.Finished, block.timestamp, votes);
        task.finish(votes);
        assertClosed(Phase.Finished);
    }

    function test_nothingButAMajoritysVotesFinishes() public {
        bytes32 digest = Signing.finish(domain, 2, 0, proposal().parentModel);
        bytes memory minority =
            bytes.concat(Signing.signedBy(digest, uavKey(1)), Signing.signedBy(digest, uavKey(2)));
        refuseFinish(minority, IUavTask.NoMajority.selector);
        refuseFinish(approvals(proposal()), IUavTask.NotInCommittee.selector);
    }

    function test_votesToFinishAreNotReplayedInAnotherTurnOrRound() public {
        launch(terms(), BUDGET_WEI, 2);
        bytes memory votes = finishVotes();
        passTurn();
        refuseFinish(votes, IUavTask.NotInCommittee.selector);
        Result memory result = proposal();
        result.model = result.parentModel;
        settle(result);
        refuseFinish(votes, IUavTask.NotInCommittee.selector);
    }

    function test_anyoneAbandonsOnlyAfterTheIdleTimeSinceTheLastSettlement() public {
        vm.warp(block.timestamp + IDLE_S);
        settle(proposal());
        vm.warp(block.timestamp + IDLE_S);
        expect(IUavTask.TooEarly.selector);
        task.abandon();
        vm.warp(block.timestamp + 1);
        task.abandon();
        assertClosed(Phase.Abandoned);
    }

    function test_passingTurnsCannotKeepADeadTaskOpen() public {
        vm.warp(block.timestamp + IDLE_S);
        passTurn();
        task.abandon();
        assertPhase(Phase.Abandoned);
    }
}
