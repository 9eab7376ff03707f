// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import "../IUavTask.sol";
import {Fixture} from "./support/Fixture.sol";
import {vm} from "./support/Vm.sol";

contract PassTurnTest is Fixture {
    function setUp() public {
        launch(terms(), BUDGET_WEI, FLEET);
    }

    function aggregator() private view returns (address) {
        (,, address[] memory committee,) = task.state();
        return committee[0];
    }

    function test_eachTurnGetsItsWholeTime() public {
        for (uint256 turn; turn < 2; ++turn) {
            vm.warp(block.timestamp + TURN_S);
            expect(IUavTask.TooEarly.selector);
            task.passTurn(1, turn);
            vm.warp(block.timestamp + 1);
            task.passTurn(1, turn);
        }
    }

    function test_everyUavLeadsInTurnAndNothingIsPaid() public {
        for (uint256 turn; turn <= FLEET; ++turn) {
            vm.assertEq(aggregator(), uavAt(turn % FLEET));
            passTurn();
        }
        vm.assertEq(progress().roundsSettled, 0);
        vm.assertEq(progress().rewardsWei, 0);
    }

    function test_aSettlementOpensTurnZeroWithAFreshDeadline() public {
        passTurn();
        vm.warp(block.timestamp + TURN_S + 1);
        settle(proposal());
        vm.assertEq(aggregator(), uavAt(1));
        expect(IUavTask.TooEarly.selector);
        task.passTurn(2, 0);
    }

    function test_aStaleRequestDoesNotPassALaterTurn() public {
        passTurn();
        vm.warp(block.timestamp + TURN_S + 1);
        expect(IUavTask.WrongTurn.selector);
        task.passTurn(1, 0);
    }

    function test_aClosedTaskHasNoTurns() public {
        task.finish(finishVotes());
        vm.warp(block.timestamp + TURN_S + 1);
        expect(IUavTask.WrongPhase.selector);
        task.passTurn(1, 0);
    }
}
