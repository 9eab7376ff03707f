// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import "../IUavTask.sol";
import {Fixture} from "./support/Fixture.sol";
import {vm} from "./support/Vm.sol";

/// @dev What a settlement pays. Approve.t.sol covers who may authorise one.
contract SettleTest is Fixture {
    function setUp() public {
        launch(terms(), BUDGET_WEI, FLEET);
    }

    function refuse(Result memory result, bytes4 reason) private {
        bytes memory signatures = approvals(result);
        expect(reason);
        task.settle(result, signatures);
    }

    /// @return rewardWei What UAV 0 earned.
    function settleWith(uint256 status, uint256 accuracyBp) private returns (uint256 rewardWei) {
        uint256 beforeWei = fleet()[0].rewardsWei;
        Result memory result = proposal();
        (result.statuses[0], result.accuraciesBp[0]) = (status, accuracyBp);
        settle(result);
        return fleet()[0].rewardsWei - beforeWei;
    }

    function test_paysAWorkedExample() public {
        launch(terms(), 8_000, 2);
        Result memory result = proposal();
        (result.accuraciesBp[0], result.accuraciesBp[1]) = (9_000, 5_000);
        settle(result);
        // The weights are 9,000 x 31 and 5,000 x 61, and the pot is 1,000.
        vm.assertEq(fleet()[0].rewardsWei, 477);
        vm.assertEq(fleet()[1].rewardsWei, 522);
        vm.assertEq(progress().rewardsWei, 999);
        (, bytes32 model,,) = task.state();
        vm.assertEq(model, result.model);
    }

    function testFuzz_eachRewardIsItsShareOfThePotRoundedDown(
        uint120 budgetWei,
        uint16[3] memory accuraciesBp,
        uint32[3] memory samples
    ) public {
        create(terms(), budgetWei = budgetWei < ROUNDS ? ROUNDS : budgetWei);
        uint256[3] memory weights;
        for (uint256 i; i < 3; ++i) {
            Cluster memory part = cluster(i);
            part.users[0].samples = samples[i] | 1;
            part.samples = uint40(part.users[0].samples) + part.users[1].samples;
            enrol(signed(part, i));
            weights[i] = uint256(accuraciesBp[i] %= 10_001) * part.samples;
        }
        start();
        Result memory result = proposal();
        for (uint256 i; i < 3; ++i) {
            result.accuraciesBp[i] = accuraciesBp[i];
        }
        settle(result);

        uint256 total = weights[0] + weights[1] + weights[2];
        for (uint256 i; i < 3 && total > 0; ++i) {
            uint256 exact = (budgetWei / ROUNDS) * weights[i];
            vm.assertLe(exact - fleet()[i].rewardsWei * total, total - 1);
        }
        vm.assertLe(progress().rewardsWei, total == 0 ? 0 : budgetWei / ROUNDS);
    }

    function test_aRoundWithNoWeightPaysNothingAndStillCounts() public {
        Result memory result = proposal();
        result.statuses = new uint256[](FLEET);
        settle(result);
        vm.assertEq(progress().rewardsWei, 0);
        vm.assertEq(progress().roundsSettled, 1);
    }

    function test_aSkipperKeepsItsAccuracyForMaxSkipsRoundsAndCannotRaiseIt() public {
        uint256 rewardWei = settleWith(UPLOADED, 7_000);
        vm.assertEq(settleWith(SKIPPED, 10_000), rewardWei);
        vm.assertEq(settleWith(SKIPPED, 0), rewardWei);
        vm.assertEq(settleWith(SKIPPED, 7_000), 0);
        vm.assertEq(settleWith(UPLOADED, 7_000), rewardWei);
        vm.assertEq(settleWith(SKIPPED, 0), rewardWei);
    }

    function test_skippingEarnsNothingAtFirstOrAfterAnAbsence() public {
        vm.assertEq(settleWith(SKIPPED, 7_000), 0);
        settleWith(UPLOADED, 7_000);
        vm.assertEq(settleWith(ABSENT, 7_000), 0);
        vm.assertEq(settleWith(SKIPPED, 7_000), 0);
    }

    function test_aScoreCannotBeOutOfRange() public {
        Result memory result = proposal();
        result.accuraciesBp[6] = 10_001;
        refuse(result, IUavTask.BadScore.selector);
        (result.statuses[6], result.accuraciesBp[6]) = (3, 0);
        refuse(result, IUavTask.BadScore.selector);
    }

    function test_aResultListsTheWholeFleetAndNoMore() public {
        Result[3] memory bad = [proposal(), proposal(), proposal()];
        bad[0].statuses = new uint256[](FLEET + 1);
        bad[1].accuraciesBp = new uint256[](FLEET - 1);
        bad[2].modelHashes = new bytes32[](0);
        for (uint256 i; i < bad.length; ++i) {
            refuse(bad[i], IUavTask.WrongResultLength.selector);
        }
    }

    function test_aResultBuildsOnTheLatestModel() public {
        Result memory result = proposal();
        result.parentModel = "another";
        refuse(result, IUavTask.WrongParentModel.selector);
    }

    function test_aRoundIsNotPaidTwiceOrOutOfOrder() public {
        Result memory result = proposal();
        result.model = result.parentModel;
        settle(result);
        refuse(result, IUavTask.WrongTurn.selector);
        result.round = 3;
        refuse(result, IUavTask.WrongTurn.selector);
    }

    function test_noRoundFollowsTheLast() public {
        for (uint256 round; round < ROUNDS; ++round) {
            assertPhase(Phase.Running);
            settle(proposal());
        }
        assertPhase(Phase.Completed);
        refuse(proposal(), IUavTask.WrongPhase.selector);
    }

    function test_aLateResultStandsUntilTheTurnIsPassed() public {
        vm.warp(block.timestamp + 2 * IDLE_S);
        settle(proposal());
        vm.assertEq(progress().roundsSettled, 1);
    }
}
