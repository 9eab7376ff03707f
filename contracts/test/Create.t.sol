// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import "../IUavTask.sol";
import {Fixture} from "./support/Fixture.sol";
import {vm} from "./support/Vm.sol";

contract CreateTest is Fixture {
    function test_holdsTheBudgetUnderTheTerms() public {
        create(terms(), BUDGET_WEI);
        (Terms memory agreed, address sponsor, uint256 budgetWei, uint256 createdBlock) =
            task.agreement();
        vm.assertEq(keccak256(abi.encode(agreed)), keccak256(abi.encode(terms())));
        vm.assertEq(sponsor, SPONSOR);
        vm.assertEq(budgetWei, BUDGET_WEI);
        vm.assertEq(createdBlock, block.number);
        vm.assertEq(address(task).balance, BUDGET_WEI);
        vm.assertEq(task.claimable(SPONSOR), 0);
        assertPhase(Phase.Enrolling);
    }

    function test_cannotHaveUnworkableTerms() public {
        Terms[4] memory bad = [terms(), terms(), terms(), terms()];
        bad[0].rounds = 0;
        bad[1].committeeSize = 0;
        bad[2].turnSeconds = 0;
        bad[3].idleSeconds = TURN_S;
        for (uint256 i; i < bad.length; ++i) {
            vm.assertTrue(bytes4(create(bad[i], BUDGET_WEI)) == IUavTask.BadTerms.selector);
        }
    }

    function test_cannotHaveAnEmptyPotOrABudgetThatOverflows() public {
        vm.assertTrue(bytes4(create(terms(), ROUNDS - 1)) == IUavTask.BadBudget.selector);
        vm.assertTrue(bytes4(create(terms(), 2 ** 120)) == IUavTask.BadBudget.selector);
        vm.assertEq(create(terms(), ROUNDS).length, 0);
        vm.assertEq(create(terms(), 2 ** 120 - 1).length, 0);
    }

    function test_cannotBeSentMoreEther() public {
        create(terms(), BUDGET_WEI);
        (bool accepted,) = address(task).call{value: 1}("");
        vm.assertTrue(!accepted);
    }
}
