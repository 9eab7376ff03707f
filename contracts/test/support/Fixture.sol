// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import "../../IUavTask.sol";
import {Domain, Signing} from "./Signing.sol";
import {vm} from "./Vm.sol";

/// @dev Deploys the compiled artifact, and plays every party. UAV `i` has two users, with
/// 10 (i + 1) and 20 (i + 1) + 1 samples, and gives them (i + 1) x 11.1111% of its rewards.
abstract contract Fixture {
    using Signing for bytes32;

    address internal constant SPONSOR = address(0x5905508);
    uint256 internal constant BUDGET_WEI = 100 ether + 3;
    uint24 internal constant ROUNDS = 8;
    uint256 internal constant POT_WEI = BUDGET_WEI / ROUNDS;
    uint256 internal constant FLEET = 7;
    uint16 internal constant SEATS = 5;
    uint16 internal constant MAX_SKIPS = 2;
    uint32 internal constant TURN_S = 1 hours;
    uint32 internal constant IDLE_S = 7 days;

    IUavTask internal task;
    Domain internal domain;

    /* SET-UP */

    function terms() internal pure returns (Terms memory) {
        return
            Terms("task", "model", "validation", "plan", ROUNDS, SEATS, MAX_SKIPS, TURN_S, IDLE_S);
    }

    /// @return revertData Empty unless the creation failed.
    function create(Terms memory agreed, uint256 budgetWei)
        internal
        returns (bytes memory revertData)
    {
        string memory artifact = vm.readFile(vm.envOr("ARTIFACT", "UavTask.json"));
        bytes memory code =
            bytes.concat(vm.parseJsonBytes(artifact, ".bytecode"), abi.encode(agreed));
        vm.deal(SPONSOR, budgetWei);
        vm.prank(SPONSOR);
        address created;
        assembly {
            created := create(budgetWei, add(code, 32), mload(code))
            revertData := mload(0x40)
            mstore(revertData, returndatasize())
            returndatacopy(add(revertData, 32), 0, returndatasize())
            mstore(0x40, add(revertData, add(returndatasize(), 32)))
        }
        task = IUavTask(created);
        domain = Domain(block.chainid, created, agreed.taskId);
    }

    function uavKey(uint256 uav) internal pure returns (uint256) {
        return 1_000_000 + uav;
    }

    function userKey(uint256 uav, uint256 user) internal pure returns (uint256) {
        return 2_000_000 + 10 * uav + user;
    }

    function uavAt(uint256 uav) internal pure returns (address) {
        return vm.addr(uavKey(uav));
    }

    function userAt(uint256 uav, uint256 user) internal pure returns (address) {
        return vm.addr(userKey(uav, user));
    }

    /// @dev Not yet signed, so that a test can change it first.
    function cluster(uint256 uav) internal pure returns (Cluster memory) {
        uint32 scale = uint32(uav + 1);
        User[] memory users = new User[](2);
        users[0] = User(userAt(uav, 0), userAt(uav, 0), 10 * scale, "");
        users[1] = User(userAt(uav, 1), userAt(uav, 1), 20 * scale + 1, "");
        return Cluster(uavAt(uav), uint24(111_111 * (uav % 9 + 1)), 30 * scale + 1, users, "");
    }

    function signed(Cluster memory part, uint256 uav) internal view returns (Cluster memory) {
        for (uint256 i; i < part.users.length; ++i) {
            uint256 user = part.users[i].account == userAt(uav, 0) ? 0 : 1;
            part.users[i].signature =
                Signing.sale(domain, part, part.users[i]).signedBy(userKey(uav, user));
        }
        part.signature = Signing.purchase(domain, part).signedBy(uavKey(uav));
        return part;
    }

    function enrol(Cluster memory part) internal {
        Cluster[] memory parts = new Cluster[](1);
        parts[0] = part;
        vm.prank(SPONSOR);
        task.enrol(parts);
    }

    function enrolRange(uint256 first, uint256 end) internal {
        for (uint256 uav = first; uav < end; ++uav) {
            enrol(signed(cluster(uav), uav));
        }
    }

    function start() internal {
        vm.prank(SPONSOR);
        task.start();
    }

    function launch(Terms memory agreed, uint256 budgetWei, uint256 size) internal {
        create(agreed, budgetWei);
        enrolRange(0, size);
        start();
    }

    /* ROUNDS */

    /// @dev For the open turn: everyone uploads, with accuracies of 90.00%, 90.01% and so on.
    function proposal() internal view returns (Result memory result) {
        (Progress memory now_, bytes32 model,,) = task.state();
        uint256 size = fleet().length;
        result.round = now_.roundsSettled + 1;
        result.turn = now_.turn;
        result.parentModel = model;
        result.model = keccak256(abi.encode(model));
        result.statuses = new uint256[](size);
        result.accuraciesBp = new uint256[](size);
        result.modelHashes = new bytes32[](size);
        for (uint256 i; i < size; ++i) {
            (result.statuses[i], result.accuraciesBp[i]) = (UPLOADED, 9_000 + i);
        }
    }

    /// @dev From the smallest majority that the rotation should name, not from the contract's view.
    function majority(bytes32 digest) internal view returns (bytes memory signatures) {
        (Terms memory agreed,,,) = task.agreement();
        uint256 size = fleet().length;
        uint256 first = progress().roundsSettled + progress().turn;
        uint256 seats = size < agreed.committeeSize ? size : agreed.committeeSize;
        for (uint256 i; i <= seats / 2; ++i) {
            signatures = bytes.concat(signatures, digest.signedBy(uavKey((first + i) % size)));
        }
    }

    function approvals(Result memory result) internal view returns (bytes memory) {
        return majority(Signing.approval(domain, result));
    }

    function finishVotes() internal view returns (bytes memory) {
        Result memory open = proposal();
        return majority(Signing.finish(domain, open.round, open.turn, open.parentModel));
    }

    function settle(Result memory result) internal {
        task.settle(result, approvals(result));
    }

    function passTurn() internal {
        vm.warp(block.timestamp + TURN_S + 1);
        task.passTurn(progress().roundsSettled + 1, progress().turn);
    }

    /* VIEWS AND CHECKS */

    function progress() internal view returns (Progress memory now_) {
        (now_,,,) = task.state();
    }

    function fleet() internal view returns (Uav[] memory uavs) {
        (, uavs) = task.fleet();
    }

    function expect(bytes4 selector) internal {
        vm.expectPartialRevert(selector);
    }

    function assertPhase(Phase phase) internal view {
        vm.assertEq(uint256(progress().phase), uint256(phase));
    }
}
