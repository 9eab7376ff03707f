// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import "../IUavTask.sol";
import {Fixture} from "./support/Fixture.sol";
import {vm} from "./support/Vm.sol";

contract StartTest is Fixture {
    function setUp() public {
        create(terms(), BUDGET_WEI);
        enrolRange(0, 1);
    }

    function test_opensRoundOneOnce() public {
        enrolRange(1, 2);
        vm.warp(500);
        start();
        assertPhase(Phase.Running);
        vm.assertEq(progress().turnStartedAt, 500);
        vm.assertEq(progress().roundStartedAt, 500);
        expect(IUavTask.WrongPhase.selector);
        start();
    }

    function test_onlyTheSponsorStarts() public {
        enrolRange(1, 2);
        expect(IUavTask.NotSponsor.selector);
        task.start();
    }

    function test_oneUavIsNoFleet() public {
        expect(IUavTask.BadFleetSize.selector);
        start();
    }

    function test_aUavCannotBePaidForSamplesThatNoUserSold() public {
        Cluster memory part = cluster(1);
        ++part.samples;
        enrol(signed(part, 1));
        expect(IUavTask.IncompleteCluster.selector);
        start();
    }

    function test_nothingSettlesBeforeTheStart() public {
        enrolRange(1, 2);
        Result memory result = proposal();
        bytes memory signatures = approvals(result);
        expect(IUavTask.WrongPhase.selector);
        task.settle(result, signatures);
    }
}
