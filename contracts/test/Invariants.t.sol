// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import "../IUavTask.sol";
import {Fixture} from "./support/Fixture.sol";
import "./support/Payees.sol";
import {vm} from "./support/Vm.sol";

/// @dev Does at random all that anyone can do to a task, with a committee that signs anything,
/// and keeps its own books.
contract Driver is Fixture {
    IUavTask public driven;
    uint256 public settlements;
    uint256 public forcedWei;
    uint256[FLEET] public rewardsWei;

    uint256[FLEET] private _accuraciesBp;
    uint256[FLEET] private _skips;
    bytes[] private _accepted;

    constructor() {
        create(terms(), BUDGET_WEI);
        address[3] memory payees = [
            address(new RejectingPayee()),
            address(new ReenteringPayee(userAt(1, 0))),
            address(0xBEEF)
        ];
        for (uint256 uav; uav < FLEET; ++uav) {
            Cluster memory part = cluster(uav);
            if (uav < payees.length) part.users[0].payee = payees[uav];
            enrol(signed(part, uav));
        }
        start();
        driven = task;
    }

    modifier whileRunning() {
        if (progress().phase == Phase.Running) _;
    }

    function settleAnything(uint256 seed) external whileRunning {
        Result memory result = proposal();
        if (seed % 2 == 0) result.model = result.parentModel;
        uint256 total;
        for (uint256 i; i < FLEET; ++i) {
            seed = uint256(keccak256(abi.encode(seed)));
            (uint256 status, uint256 accuracyBp) = (seed % 3, seed % 10_001);
            (result.statuses[i], result.accuraciesBp[i]) = (status, accuracyBp);
            _skips[i] = status == SKIPPED ? _skips[i] + 1 : 0;
            if (status == UPLOADED) _accuraciesBp[i] = accuracyBp;
            if (status == ABSENT || _skips[i] > MAX_SKIPS) _accuraciesBp[i] = 0;
            total += _accuraciesBp[i] * cluster(i).samples;
        }
        for (uint256 i; i < FLEET && total > 0; ++i) {
            rewardsWei[i] += (POT_WEI * _accuraciesBp[i] * cluster(i).samples) / total;
        }
        _accepted.push(abi.encodeCall(task.settle, (result, approvals(result))));
        settle(result);
        ++settlements;
    }

    function resend(uint256 seed) external {
        if (_accepted.length == 0) return;
        (bool accepted,) = address(task).call(_accepted[seed % _accepted.length]);
        require(!accepted, "a settlement was replayed");
    }

    function pass() external whileRunning {
        passTurn();
    }

    /// @dev Rarely, so that most runs reach the last round.
    function close(uint256 seed) external whileRunning {
        seed = uint256(keccak256(abi.encode(seed))) % 24;
        if (seed == 0) task.finish(finishVotes());
        if (seed == 1) {
            vm.warp(block.timestamp + IDLE_S + 1);
            task.abandon();
        }
    }

    function claimSome(uint256 seed) external {
        AccountView[] memory page = task.roster(seed % (3 * FLEET), 4);
        address[] memory accounts = new address[](page.length);
        for (uint256 i; i < page.length; ++i) {
            accounts[i] = page[i].account;
        }
        task.claimMany(accounts);
    }

    function forceEther(uint64 amountWei) external {
        vm.deal(address(task), address(task).balance + amountWei);
        forcedWei += amountWei;
    }
}

contract InvariantsTest is Fixture {
    Driver private driver;

    function setUp() public {
        driver = new Driver();
        task = driver.driven();
    }

    function targetContracts() external view returns (address[] memory targets) {
        targets = new address[](1);
        targets[0] = address(driver);
    }

    /// @dev Fixed, since forge would otherwise give ether to a payee that it picks as a sender.
    function targetSenders() external pure returns (address[] memory senders) {
        senders = new address[](1);
        senders[0] = address(0xCA11E4);
    }

    function totals() private view returns (uint256 earnedWei, uint256 withdrawnWei) {
        AccountView[] memory everyone = task.roster(0, type(uint256).max);
        for (uint256 i; i < everyone.length; ++i) {
            earnedWei += everyone[i].earnedWei;
            withdrawnWei += everyone[i].record.withdrawnWei;
        }
    }

    /// @dev Without forced ether, it can pay all that is owed and every round still to come.
    function invariant_solvency() public view {
        (uint256 earnedWei, uint256 withdrawnWei) = totals();
        uint256 roundsLeft = progress().phase == Phase.Running ? ROUNDS - driver.settlements() : 0;
        uint256 neededWei = earnedWei - withdrawnWei + roundsLeft * POT_WEI;
        vm.assertLe(neededWei, address(task).balance - driver.forcedWei());
    }

    /// @dev Ether leaves only by claims, and a closed task strands under 1 wei a user.
    function invariant_conservation() public view {
        (uint256 earnedWei, uint256 withdrawnWei) = totals();
        vm.assertEq(address(task).balance + withdrawnWei, BUDGET_WEI + driver.forcedWei());
        uint256 dueWei = progress().phase == Phase.Running ? progress().rewardsWei : BUDGET_WEI;
        vm.assertLe(dueWei - earnedWei, 2 * FLEET - 1);
    }

    function invariant_onePaymentARound() public view {
        Uav[] memory uavs = fleet();
        uint256 paidWei;
        for (uint256 i; i < FLEET; ++i) {
            vm.assertEq(uavs[i].rewardsWei, driver.rewardsWei(i));
            paidWei += uavs[i].rewardsWei;
        }
        vm.assertEq(progress().rewardsWei, paidWei);
        vm.assertEq(progress().roundsSettled, driver.settlements());
        vm.assertLe(paidWei, driver.settlements() * POT_WEI);
        vm.assertLe(driver.settlements(), ROUNDS);
    }

    function invariant_moneyReachesOnlyItsOwner() public view {
        AccountView[] memory everyone = task.roster(0, type(uint256).max);
        for (uint256 i; i < everyone.length; ++i) {
            vm.assertEq(everyone[i].payee.balance, everyone[i].record.withdrawnWei);
            vm.assertLe(everyone[i].record.withdrawnWei, everyone[i].earnedWei);
        }
    }
}
