// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import "../IUavTask.sol";
import {Fixture} from "./support/Fixture.sol";
import "./support/Payees.sol";
import {vm} from "./support/Vm.sol";

contract ClaimTest is Fixture {
    /// @dev Settles one round of a task in which user 0 of UAV 0 is paid at `payee`.
    function launchPaying(address payee) private returns (address user, uint256 owedWei) {
        create(terms(), BUDGET_WEI);
        Cluster memory part = cluster(0);
        part.users[0].payee = payee;
        enrol(signed(part, 0));
        enrolRange(1, 3);
        start();
        settle(proposal());
        user = userAt(0, 0);
        owedWei = task.claimable(user);
        vm.assertTrue(owedWei > 0);
    }

    function pair(address first, address second) private pure returns (address[] memory both) {
        both = new address[](2);
        (both[0], both[1]) = (first, second);
    }

    function test_paysAWorkedExample() public {
        launch(terms(), 8_000_000, 2);
        Result memory result = proposal();
        result.statuses[0] = ABSENT;
        settle(result);
        task.finish(finishVotes());
        // UAV 1 earns the pot of 1,000,000; its users divide 22.2222% of it as 20 to 41.
        task.claimMany(pair(uavAt(1), SPONSOR));
        task.claimMany(pair(userAt(1, 0), userAt(1, 1)));
        vm.assertEq(uavAt(1).balance, 777_778);
        vm.assertEq(userAt(1, 0).balance, 72_859);
        vm.assertEq(userAt(1, 1).balance, 149_362);
        vm.assertEq(SPONSOR.balance, 7_000_000);
        vm.assertEq(address(task).balance, 1);
    }

    function test_moneyReachesOnlyThePayeeAndOnlyOnce() public {
        (address user, uint256 owedWei) = launchPaying(address(0xBEEF));
        vm.expectEmit();
        emit IUavTask.Claimed(user, address(0xBEEF), owedWei);
        task.claim(user);
        task.claim(user);
        task.claimMany(pair(user, user));
        vm.assertEq(address(0xBEEF).balance, owedWei);
        vm.assertEq(address(task).balance, BUDGET_WEI - owedWei);
    }

    function test_aStrangerHasNothingToClaimEvenAfterTheClose() public {
        launchPaying(address(0xBEEF));
        task.finish(finishVotes());
        expect(IUavTask.NotEnrolled.selector);
        task.claim(address(0xBEEF));
    }

    function test_theSponsorGetsNothingBackWhileTheTaskRuns() public {
        launchPaying(address(0xBEEF));
        task.claim(SPONSOR);
        vm.assertEq(SPONSOR.balance, 0);
    }

    function testFuzz_whenOneClaimsChangesNoAmount(uint64 budgetWei, uint8 moments) public {
        launch(terms(), uint256(budgetWei) + ROUNDS, 2);
        address[] memory claimants = pair(uavAt(1), userAt(1, 0));
        uint256 snapshot = vm.snapshotState();
        for (uint256 round; round < ROUNDS; ++round) {
            settle(proposal());
        }
        (uint256 uavWei, uint256 userWei) =
            (task.claimable(claimants[0]), task.claimable(claimants[1]));

        vm.revertToState(snapshot);
        for (uint256 round; round < ROUNDS; ++round) {
            if ((moments >> round) & 1 == 1) task.claimMany(claimants);
            settle(proposal());
        }
        task.claimMany(claimants);
        vm.assertEq(claimants[0].balance, uavWei);
        vm.assertEq(claimants[1].balance, userWei);
    }

    function test_reenteringPaysNothingMore() public {
        address payee = address(new ReenteringPayee(userAt(0, 0)));
        (address user, uint256 owedWei) = launchPaying(payee);
        task.claim(user);
        vm.assertEq(payee.balance, owedWei);
    }

    function test_aPayeeThatRejectsEtherBlocksOnlyItselfAndLosesNothing() public {
        address payee = address(new RejectingPayee());
        (address user, uint256 owedWei) = launchPaying(payee);
        expect(IUavTask.PaymentRefused.selector);
        task.claim(user);
        task.claimMany(pair(user, uavAt(0)));
        vm.assertTrue(uavAt(0).balance > 0);

        vm.etch(payee, "");
        task.claim(user);
        vm.assertEq(payee.balance, owedWei);
    }

    function test_aPayeeCannotBurnTheGasOfABatch() public {
        (address user, uint256 owedWei) = launchPaying(address(new GasBurningPayee()));
        task.claimMany{gas: 250_000}(pair(user, uavAt(0)));
        vm.assertTrue(uavAt(0).balance > 0);
        vm.assertEq(task.claimable(user), owedWei);
    }

    function testFuzz_aBatchShortOfGasRevertsOrPaysEveryone(uint16 gas) public {
        (address user,) = launchPaying(address(new BookkeepingPayee()));
        bytes memory batch = abi.encodeCall(task.claimMany, (pair(uavAt(0), user)));
        (bool succeeded,) = address(task).call{gas: 4 * uint256(gas)}(batch);
        vm.assertTrue(succeeded || 4 * uint256(gas) < 200_000);
        if (succeeded) vm.assertEq(task.claimable(user) + task.claimable(uavAt(0)), 0);
    }

    function test_forcedEtherChangesNoAmount() public {
        (address user, uint256 owedWei) = launchPaying(address(0xBEEF));
        vm.deal(address(task), BUDGET_WEI + 5 ether);
        vm.assertEq(task.claimable(user), owedWei);
        settle(proposal());
        task.finish(finishVotes());
        vm.assertLe(progress().rewardsWei, 2 * POT_WEI);
        vm.assertEq(task.claimable(SPONSOR), BUDGET_WEI - progress().rewardsWei);
    }
}
